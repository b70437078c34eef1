import { hash } from "node:crypto";
import { ConnectionPool } from "@keelson/cluster";
import { Redactor, showLocationsFrom } from "@keelson/core";
import { type Result, SharedLists } from "@keelson/engine";
import { type ModuleRegistry, importedPackages, moduleDigests, shareGitAnswers } from "@keelson/program";
import { type AwaitedStacks, namedSources } from "./awaited-outputs";
import { COMMANDS } from "./commands";
import { execute } from "./execute";
import { type FileAccess, withFileAccess } from "./file-access";
import { type FileTrace, emptyTrace, traceInto } from "./file-trace";
import { becomesIdle } from "./idle";
import { reportInputs } from "./inputs";
import { describeFailure, failedResult, maskWith } from "./launch-failure";
import { withOwnLibraries } from "./libraries";
import { loadStack } from "./load";
import type { Among, LoadFacts, MemberResult, RunListener, RunRequest } from "./request";

/** What the stacks of a shared process have in common. The lists are for those that were loaded together. */
let common: { pool: ConnectionPool; titles: string[]; lists?: SharedLists } | undefined;

function beginSharing(): void {
  if (!common) shareGitAnswers();
  if (!common || common.lists) common = { pool: common?.pool ?? new ConnectionPool(), titles: [] };
}

/** What a program could change for those that come after it. */
const processState = (): string => JSON.stringify([process.env, Object.keys(globalThis)]);

/** One stack in a runner's process. */
export class Member {
  private readonly redactor = new Redactor();
  private readonly modules: ModuleRegistry = new Map();
  private readonly access: FileAccess | undefined;
  private readonly trace: FileTrace | undefined;
  private loaded: Awaited<ReturnType<typeof loadStack>> | undefined;

  constructor(
    private readonly request: RunRequest,
    private readonly sharesProcess: boolean,
    private readonly onNotice: (text: string) => void,
    onInput?: RunListener["onInput"],
  ) {
    const { among, base } = request;
    if (among && base) showLocationsFrom(base);
    this.trace = among?.tracesFiles ? emptyTrace() : undefined;
    const observer = this.trace ? traceInto(this.trace) : onInput && reportInputs(onInput);
    if (observer || (among && sharesProcess))
      this.access = { directory: sharesProcess ? among?.directory : undefined, observer };
  }

  async load(): Promise<{ facts: LoadFacts; stack: string | undefined; failure: Result | undefined }> {
    const { request, redactor, modules, sharesProcess, onNotice, access } = this;
    const awaited: AwaitedStacks = { sources: new Set() };
    const before = sharesProcess && processState();
    const whileLoading = <T>(load: () => Promise<T>): Promise<T> => {
      if (access) access.hasBegun = true;
      return sharesProcess ? withOwnLibraries(modules, load) : load();
    };
    if (sharesProcess) beginSharing();
    let failure: Result | undefined;
    try {
      this.loaded = await this.inItsFolder(() =>
        loadStack(request, { redactor, onNotice, sharesProcess, awaited, modules, whileLoading }),
      );
    } catch (error) {
      failure = this.failure(awaited.obstacle?.error ?? error);
    }
    const { name, stack, program } = this.loaded ?? {};
    if (this.loaded) common?.titles.push(`${name}/${stack}`);
    const hasSpoiltProcess =
      sharesProcess &&
      (before !== processState() || Boolean(process.exitCode) || (failure !== undefined && !(await becomesIdle(200))));
    const facts = {
      name,
      sources: [...awaited.sources, ...(program ? namedSources(program.graph, stack!) : [])],
      code: program && hash("sha256", moduleDigests(modules).sort().join()),
      isPending: awaited.obstacle?.isPending ?? false,
      hasSpoiltProcess,
    };
    return { facts, stack, failure };
  }

  async execute(listener: RunListener, more: Partial<Among> | undefined): Promise<MemberResult> {
    const loaded = this.loaded!;
    const among = loaded.request.among && { ...loaded.request.among, ...more };
    const request = { ...loaded.request, among };
    // A list that is shared may be some seconds old, so no run that writes goes by one.
    const onlyReads = among?.review !== undefined || request.command === "status";
    const lists = common && (common.lists ??= new SharedLists(common.titles));
    const shared = { pool: common?.pool, sharedLists: onlyReads ? lists : undefined };
    const stack = { ...loaded, ...shared, request };
    const result = await this.inItsFolder(async () =>
      COMMANDS[request.command].offline
        ? (await import("./offline")).executeOffline(stack, this.onNotice)
        : execute(stack, listener),
    ).catch((error: unknown) => this.failure(error));
    if (!among) return result;
    const files = this.trace;
    for (const file of this.modules.keys()) files?.files.add(file);
    for (const { file } of importedPackages(this.modules)) files?.packages.add(file);
    return { ...result, files, askedKeys: [...(loaded.program?.graph.askedKeys ?? [])] };
  }

  private inItsFolder<T>(action: () => T): T {
    return this.access ? withFileAccess(this.access, action) : action();
  }

  private failure(error: unknown): Result {
    const { options } = this.request;
    const { message, trace } = describeFailure(error, maskWith(this.redactor, options.showSecrets), options.verbose);
    if (trace) this.onNotice(trace);
    return failedResult(message, { ...options, name: this.loaded?.name ?? options.name });
  }
}
