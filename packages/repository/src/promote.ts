import { setTimeout as sleep } from "node:timers/promises";
import { KeelsonError, getField } from "@keelson/core";
import { parseDurationMs } from "@keelson/engine";
import { type Checkout, isPattern, parseConfigFlags, readCheckout } from "@keelson/program";
import { earlierStacks } from "@keelson/runner";
import { type Command, type Outcome, hasFailed } from "./command";
import { deploy } from "./deploy";
import { status } from "./inspect";
import { skippedResult } from "./results";
import { requireStacks } from "./run";
import { ProgramStack } from "./stacks";

export interface PromoteRequest {
  from: string;
  /** Each is a wave. */
  to: readonly string[];
  soak?: string | undefined;
}

/** How often a soaking wave is looked at, in milliseconds. */
const SOAK_INTERVAL = 5_000;

/** Says why a stack doesn't vouch for this checkout. */
function whyUnfit({ title, result }: ProgramStack, here: Checkout): string[] {
  const { running } = result!;
  if (!result!.ok) return [];
  if (!running?.commit) return [`${title} has no commit on record. Deploy it from a Git checkout first.`];
  const commit = running.commit.slice(0, 7);
  if (running.commit !== here.commit)
    return [
      `${title} runs the commit ${commit}, and this checkout is ${here.commit!.slice(0, 7)}. Check that commit out, or deploy this one there first.`,
    ];
  if (running.dirty !== false)
    return [
      `${title} runs the commit ${commit} with changes that were not committed. Deploy it from a clean checkout first.`,
    ];
  return running.ok
    ? []
    : [`The latest run of ${title} has failed, is still going, or was for some targets only. Finish it with up first.`];
}

/** Gives a stack the source's values of the `promote` keys. Returns why it can't have one. */
function passConfig(source: ProgramStack, target: ProgramStack, given: ReadonlyMap<string, string>): string[] {
  const { config } = source.result!.running!;
  const isGated = earlierStacks(target.stack, target.settings, target.program.file).has(source.stack);
  return (target.settings.relations.promote ?? []).flatMap((key) => {
    const value = getField(config, key);
    if (typeof value === "string") {
      target.config.push(`${key}=${value}`);
      return (given.get(key) ?? value) === value
        ? []
        : [
            `--config ${key} differs from the value that ${source.title} runs, which is what promote deploys. Leave it out.`,
          ];
    }
    // Only a secret's digest is on record, and the gate compares that.
    if (value !== undefined)
      return isGated
        ? []
        : [
            `${key} is secret in ${source.title}, so it can't travel. Give ${target.stack} "after: [${source.stack}]", which checks that both have the same value.`,
          ];
    const isSet = given.has(key) || getField(target.settings.config, key) !== undefined;
    return isSet && !isGated
      ? [`${source.title} runs without ${key}, and ${target.title} has a value for it. Set it in both, or in neither.`]
      : [];
  });
}

/** Looks at a wave's health until the time is up. Resolves to the errors of the first look that finds it unhealthy. */
async function soak(command: Command, wave: readonly ProgramStack[], milliseconds: number): Promise<string[]> {
  const { signal } = command.listener;
  const watched = wave.map(({ program, stack, settings, config }) =>
    Object.assign(new ProgramStack(program, stack, settings), { config }),
  );
  for (const end = Date.now() + milliseconds; ;) {
    const isLast = Date.now() >= end;
    const { stacks } = await status(command, watched, { byRevision: true });
    if (signal.aborted) return ["Interrupted during the soak."];
    const errors = stacks.flatMap(({ title, result }) =>
      result!.errors.map((error) => `${title} has failed its soak: ${error}`),
    );
    if (errors.length > 0 || isLast) return errors;
    await sleep(Math.max(0, Math.min(SOAK_INTERVAL, end - Date.now())), undefined, { signal }).catch(() => {});
  }
}

function planWaves(command: Command, { from, to }: PromoteRequest, sources: readonly ProgramStack[]): ProgramStack[][] {
  const taken = new Set([from]);
  return to.map((name) => {
    const stacks = requireStacks(command, name).filter(({ stack }) => !taken.has(stack));
    const [wave, untried] = [true, false].map((is) =>
      stacks.filter(({ program }) => sources.some((one) => one.program === program) === is),
    );
    if (wave!.length === 0)
      throw new KeelsonError(`--to ${name} names no stack but those of --from and of earlier waves.`);
    for (const { stack } of stacks) taken.add(stack);
    for (const { title } of untried!)
      command.listener.onNotice(
        `note: ${title} is left out, since its program is not deployed to ${from}. Deploy it with up.`,
      );
    return wave!;
  });
}

/** Deploys what one stack runs to others, wave by wave. */
export async function promote(command: Command, request: PromoteRequest): Promise<Outcome> {
  const { listener, repository, flags } = command;
  const soakTime = request.soak === undefined ? undefined : parseDurationMs(request.soak, "--soak");
  if (isPattern(request.from)) throw new KeelsonError("--from takes one stack, and no pattern.");
  const sources = requireStacks(command, request.from);
  const waves = planWaves(command, request, sources);
  const here = await readCheckout(repository.root);
  if (!here.commit)
    throw new KeelsonError("promote needs a Git checkout, since it deploys the commit that another stack runs.");
  if (here.dirty !== false)
    throw new KeelsonError(
      `This checkout has changes or untracked files, so it is not what ${request.from} runs. Commit or stash them.`,
    );

  const health = await status(command, sources, { byRevision: true });
  const errors = [
    ...sources.flatMap(({ title, result }) => result!.errors.map((error) => `${title}: ${error}`)),
    ...sources.flatMap((source) => whyUnfit(source, here)),
  ];
  if (errors.length === 0) {
    const given = parseConfigFlags(flags.config ?? []);
    for (const target of waves.flat())
      errors.push(
        ...passConfig(
          sources.find(({ program }) => program === target.program)!,
          target,
          given,
        ),
      );
  }
  if (errors.length > 0) return { ...health, stacks: [], errors: [...new Set(errors), "Nothing was promoted."] };

  const total: Outcome = { stacks: [], warnings: [], errors: [] };
  for (const [index, wave] of waves.entries()) {
    if (hasFailed(total)) {
      for (const stack of wave)
        stack.result = skippedResult(stack, "It was left as it is, since an earlier wave has not succeeded.");
      total.stacks.push(...wave);
      continue;
    }
    const names = [...new Set(wave.map(({ stack }) => stack))].join(", ");
    listener.onNotice(
      `Wave ${index + 1} of ${waves.length}: ${here.commit.slice(0, 7)} from ${request.from} to ${names}`,
    );
    const outcome = await deploy(command, "up", wave);
    for (const field of ["stacks", "warnings", "errors"] as const) (total[field] as unknown[]).push(...outcome[field]);
    if (soakTime === undefined || hasFailed(outcome)) continue;
    listener.onNotice(`Watching the health of ${names} for ${request.soak}.`);
    total.errors.push(...(await soak(command, wave, soakTime)));
  }
  return total;
}
