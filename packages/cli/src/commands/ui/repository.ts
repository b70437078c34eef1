import path from "node:path";
import { KeelsonError } from "@keelson/core";
import { memo } from "@keelson/engine";
import { attempt } from "@keelson/program";
import {
  type Command,
  type Outcome,
  environmentsOf,
  overview,
  requireRepository,
  runOnAll,
  withCommand,
} from "@keelson/repository";
import type { Flags } from "@keelson/runner";
import type { PlanView, RepositoryOverview, RepositorySource, StackGraph } from "@keelson/ui";
import { fileVersion, namesIn } from "../../../../runner/src/inputs";
import { planView } from "../../render/html";
import { merge } from "../../render/repository/merged";
import { type AnswerOptions, type Attempt, LiveAnswer } from "./live-answer";

/** No watch tells of every stack's health, so the overview is made again after this many milliseconds. */
const OVERVIEW_LIFETIME = 15_000;

/** How long the names of the environments are kept, in milliseconds. */
const NAMES_LIFETIME = 10_000;

const ignore = (): void => {};

function toGraph({ stacks, errors, relations }: Awaited<ReturnType<typeof runOnAll>>): StackGraph {
  return {
    stacks: stacks.map((one) => ({
      program: one.program.path,
      title: one.title,
      needs: [...relations!.order.dependencies.get(one)!].map(([{ title }, { reason }]) => ({ title, reason })),
    })),
    errors: [...stacks.flatMap(({ title, result }) => result!.errors.map((text) => `${title}: ${text}`)), ...errors],
  };
}

function toPlan(outcome: Outcome): PlanView {
  const merged = merge(outcome);
  const { context, pendingEvents: pending, locations } = merged;
  return planView(merged, { context, pending, locations }, outcome.stacks);
}

/** The answers about the repository in the working directory. No program runs until a page asks. */
export class RepositoryAnswers implements RepositorySource {
  private readonly root = process.cwd();
  private readonly answers = new Map<string, LiveAnswer<unknown>>();

  private named = { names: ["default"], until: 0 };

  /** @param base the folder in which the command was typed */
  constructor(
    private readonly flags: Flags,
    private readonly base: string,
    private readonly options: AnswerOptions,
  ) {}

  environments(): string[] {
    const { stack } = this.flags;
    // Reading every program's settings takes time. While they are broken, the pages say so, and the names stay.
    if (Date.now() > this.named.until) {
      const names = attempt(() => environmentsOf(requireRepository("ui"))) ?? this.named.names;
      this.named = { names, until: Date.now() + NAMES_LIFETIME };
    }
    return [...new Set([...(stack ? [stack] : []), ...this.named.names])];
  }

  overview(): LiveAnswer<RepositoryOverview> {
    const options = { ...this.options, lifetime: OVERVIEW_LIFETIME };
    return this.answer("overview", options, { stack: undefined }, async (command) => ({
      // The values of config keys are none of the page's concern.
      standings: (await overview(command)).map(({ running, ...standing }) => ({
        ...standing,
        running: running && { ...running, config: {} },
      })),
    }));
  }

  graph(stack: string): LiveAnswer<StackGraph> {
    const options = { ...this.options, obstacle: undefined };
    return this.answer(`graph ${stack}`, options, { stack }, async (command) =>
      toGraph(await runOnAll(command, "graph")),
    );
  }

  plan(stack: string): LiveAnswer<PlanView> {
    // With these flags, a run tells of its requests and of where its resources are declared.
    const flags = { stack, verbose: true, format: "html" };
    return this.answer(`plan ${stack}`, this.options, flags, async (command) =>
      toPlan(await runOnAll(command, "preview")),
    );
  }

  async stop(): Promise<void> {
    await Promise.all([...this.answers.values()].map((answer) => answer.stop()));
  }

  private answer<T>(
    key: string,
    options: AnswerOptions,
    flags: Flags,
    action: (command: Command) => Promise<T>,
  ): LiveAnswer<T> {
    const work = (attempt: Attempt): Promise<T> => this.run(attempt, { ...this.flags, ...flags }, action);
    return memo(this.answers, key, () => new LiveAnswer(options, work)) as LiveAnswer<T>;
  }

  private async run<T>(
    { signal, onInput, onEvent }: Attempt,
    flags: Flags,
    action: (command: Command) => Promise<T>,
  ): Promise<T> {
    // The list of programs and the names of the stacks are read by this process.
    const noteFolder = (folder: string): void => onInput({ type: "folder", path: folder, names: namesIn(folder) });
    for (const file of ["keelson.yaml", "keelson.yml"].map((name) => path.join(this.root, name)))
      onInput({ type: "file", path: file, version: fileVersion(file) });
    const repository = requireRepository("ui");
    if (repository.root !== this.root) throw new KeelsonError("The repository's root has moved. Start ui again.");
    for (const folder of new Set(repository.programs.map(({ path: place }) => path.dirname(path.resolve(place)))))
      noteFolder(folder);
    const listener: Command["listener"] = {
      ...{ signal, onInput, onNotice: ignore, onPhase: ignore, onResult: ignore, onPlan: ignore },
      onEvent: (stack, event) => onEvent(event, stack),
      confirm: async () => false,
    };
    return withCommand({ repository, flags, base: this.base, mayAsk: false, isSilent: true }, listener, action);
  }
}
