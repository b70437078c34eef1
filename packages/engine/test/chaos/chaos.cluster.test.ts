import type { Result } from "keelson";
import pLimit from "p-limit";
import { type Dice, dice } from "@test-support/dice";
import { FAULTS, count, tally } from "@test-support/faulty-run";
import { runCommand } from "./command";
import { KINDS } from "./kinds.cjs";
import { core, declaredProperties, describeItem, liveItems, liveState, secretValue } from "./observe";
import { type Spec, nextSpec } from "./specs";
import { api, changes, stateful } from "@test-support/state";
import { Token } from "./token";
import { defaultRollbackTarget } from "../../src/state/revisions";

const SEEDS = Number(process.env.KEELSON_CHAOS_SEEDS ?? 6);
const FIRST = Number(process.env.KEELSON_CHAOS_FIRST ?? 1);
/** A seed spends much of its time waiting for namespaces to go and for locks to expire. */
const AT_ONCE = 6;
const FAULTY_RUNS = 5;
const COMMANDS = [
  "up",
  "up",
  "atomic",
  "atomic",
  "target",
  "replace",
  "destroy",
  "rollback",
  "rotate",
  "rename",
  "partial",
];
/** Each acts on a part of what belongs together. */
const PARTIAL = [
  ["up", "--replace", "RandomPassword/*", "--target", "Secret/holder-a"],
  ["up", "--exclude", "Secret/holder-b"],
  ["rollback", "--target", "Secret/holder-a"],
  ["rollback", "--exclude", "Secret/holder-b"],
  ["destroy", "--target", "RandomPassword/*"],
];

/** Faults that pass are no reason to fail, and neither is what an earlier run left. These are. */
const REFUSALS =
  /^--(target|exclude) \S+ names nothing|^This run would leave out|That revision has another random|^RandomPassword .*(would get a new value|would take the place)|but one of these may declare it|--allow-data-loss|^There is no earlier revision|^Job \S+\/broken-|^Namespace .* would also delete/;

/** One stack's life, with what must hold after each of its runs. */
class Scenario {
  /** By number: the programs of the revisions that a whole `up` has made. */
  private readonly revisions = new Map<number, Spec>();
  private claims = new Set<string>();
  private anchor: string | undefined;
  private password: string | undefined;
  /** The chart's Secret, which has a random password. */
  private charted: any;
  readonly token: Token;
  /** Going back runs no hook, so the chart may be at one value and its last migration at another. */
  private wentBack: { chart?: string; migrated?: string } | undefined;

  constructor(
    private readonly stack: Awaited<ReturnType<typeof stateful>>,
    private readonly random: Dice,
    private readonly log: string[],
  ) {
    this.token = new Token(stack.name);
  }

  async run(command: string, program: Spec, trouble?: Parameters<typeof runCommand>[2]): Promise<Result | undefined> {
    const { stack, random } = this;
    const spec: Spec = {
      ...program,
      ...(command === "atomic" && { broken: `broken-${random.below(1e6)}` }),
      ...(command === "rename" && { token: { ...program.token, name: `token-${random.below(3)}`, isCareless: true } }),
    };
    const target = random.pick(spec.items);
    const mayLoseData = !trouble || random.chance(0.7);
    const args = {
      atomic: ["up", "--atomic"],
      target: ["up", "--target", `${KINDS[target.kind].kind}/${target.namespace}/${target.name}`],
      replace: ["up", "--replace", "Secret/generated"],
      rotate: ["up", "--replace", "RandomPassword/*"],
      rename: ["up"],
      adopt: ["up", "--adopt"],
      partial: [...random.pick(PARTIAL)],
    }[command] ?? [command];
    args.push("--max-deletes", "100");
    if (mayLoseData) args.push("--allow-data-loss");
    const before = (await stack.inventory())?.revisions ?? [];
    const readBefore = (await liveState(stack.name)).reads;
    this.log.push(`${args.join(" ")} ${JSON.stringify(trouble)}: ${JSON.stringify(spec)}`);

    const result = await runCommand(spec, args, trouble);
    this.log.push(`  ${result ? [...changes(result), ...result.errors, ...result.warnings].join("; ") : "killed"}`);
    if (trouble) ["runs", result ? `exit ${Number(!result.ok)}` : "kills", command].forEach(count);
    if (!result) await stack.ageLease();
    else expect(result.errors.filter((error) => !trouble || !REFUSALS.test(error))).toEqual([]);

    const inventory = await stack.inventory();
    const last = inventory?.revisions.at(-1);
    if (!inventory) this.revisions.clear();
    else if (
      ["up", "replace", "rotate", "rename", "adopt"].includes(command) &&
      last?.number !== before.at(-1)?.number &&
      last.ok
    )
      this.revisions.set(last.number, spec);

    await this.expectNothingLost(command === "partial" ? args[0] : command, inventory, mayLoseData);
    await this.token.check(args, spec, result?.ok ?? false);
    const live = await liveState(stack.name);
    const returned = (rows: any[]) => this.revisions.get(rows.findLast(({ ok }) => ok)?.number);
    if (result?.ok && command === "target") {
      expect(live.items).toContain(describeItem(target));
      // An object that was left out must not be left with the UID of one that has been replaced.
      const dangling = (reads: string[]) => reads.filter((one) => !/ (item-\d|nothing)$/.test(one));
      if (dangling(readBefore).length === 0) expect(dangling(live.reads)).toEqual([]);
    } else if (command === "partial") count(result?.ok ? "partial runs done" : "partial runs not done");
    else if (result?.ok && command === "rollback")
      this.expectRevision(live, this.revisions.get(defaultRollbackTarget(before)));
    else if (result?.ok) this.expectProgram(live, command === "destroy" ? undefined : spec, result);
    if (command === "atomic" || args[0] === "rollback") this.wentBack = live;
    if (result?.warnings.some((warning) => warning.includes("is back at revision"))) {
      count("undone");
      expect(live.items).toEqual(expect.arrayContaining(declaredProperties(returned(before)).items));
    }
    if (result) expect(await stack.lease()).toBeUndefined();
    return result;
  }

  /** The password and its Secrets leave the stack, which then adopts the Secrets. Resolves to the program that keeps it. */
  async adoptAgain(spec: Spec, trouble: Parameters<typeof runCommand>[2]): Promise<Spec> {
    expect((await runCommand(spec, ["forget", "RandomPassword/*", "Secret/holder-*"]))?.errors).toEqual([]);
    expect((await this.run("adopt", spec, trouble))?.ok).not.toBe(true);
    const importing = { ...spec, token: { ...spec.token, existing: this.token.value } };
    await this.run("adopt", importing);
    return importing;
  }

  async changePassword(): Promise<void> {
    const { name } = this.stack;
    const value = `by-hand-${this.random.below(1e9)}`;
    const patch = { data: { password: btoa(value) } };
    if (!(await api("PATCH", core(name, "secrets/generated?fieldManager=kubectl-edit"), patch))) return;
    this.log.push("the password is changed by hand");
    this.password = value;
    count("passwords changed by hand");
  }

  private expectProgram(live: Awaited<ReturnType<typeof liveState>>, spec: Spec | undefined, result: Result): void {
    const ranHook = changes(result).includes("create Job/migrate");
    if (ranHook) this.wentBack = undefined;
    const unchanged = spec?.chart !== undefined && spec.chart === this.wentBack?.chart;
    expect(live).toEqual({ ...declaredProperties(spec), ...(unchanged && { migrated: this.wentBack!.migrated }) });
  }

  /** A rollback runs no hook and no Job, and the UIDs in its manifests are those of their time. */
  private expectRevision(live: Awaited<ReturnType<typeof liveState>>, spec: Spec | undefined): void {
    const exempt = { reads: [], migrated: undefined, otherJobs: [] };
    if (spec) expect({ ...live, ...exempt }).toEqual({ ...declaredProperties(spec), ...exempt });
  }

  private async expectNothingLost(command: string, inventory: any, mayLoseData: boolean): Promise<void> {
    const { name } = this.stack;
    const items = (await liveItems(name)).map(({ live }) => live);
    const recorded = (inventory?.entries ?? []).map((entry) => `${entry.namespace}/${entry.name}`);
    expect(recorded).toEqual(
      expect.arrayContaining(items.map(({ metadata }) => `${metadata.namespace}/${metadata.name}`)),
    );

    const claims = items.filter(({ spec, metadata }) => spec?.accessModes && !metadata.deletionTimestamp);
    const uids = new Set<string>(claims.map(({ metadata }) => metadata.uid));
    if (command !== "destroy" && !mayLoseData) expect([...uids]).toEqual(expect.arrayContaining([...this.claims]));
    // A namespace that is on its way out takes its claims a moment later.
    const doomed = (await api("GET", `/api/v1/namespaces/${name}-inner`))?.metadata.deletionTimestamp;
    this.claims = doomed ? new Set() : uids;

    const charted = await api("GET", core(name, "secrets/charted"));
    if (charted && charted.metadata.uid === this.charted?.metadata.uid)
      expect(charted.data.password).toBe(this.charted.data.password);
    this.charted = charted;

    // Every program declares these two, so only a destroy may end their lives, or going back to before they were there.
    const anchor = (await api("GET", core(name, "configmaps/anchor")))?.metadata;
    const password = await secretValue(name, "generated", "password");
    const listed = (one: string) => recorded.includes(`${name}/${one}`);
    const mayEnd = (one: string) =>
      command === "destroy" ||
      (["atomic", "rollback"].includes(command) && (!listed(one) || !inventory.revisions.at(-1).ok));
    if (this.anchor && (anchor || !mayEnd("anchor"))) expect(anchor?.uid).toBe(this.anchor);
    this.anchor = anchor?.uid;
    if (this.password && password) expect(password).toBe(this.password);
    this.password = password ?? (mayEnd("generated") ? undefined : this.password);
  }
}

async function scenario(seed: number, log: string[]): Promise<void> {
  const random = dice(`${seed}`);
  const stack = await stateful();
  const configMaps = core(stack.name, "configmaps");
  const bystanders = await Promise.all(
    [
      { name: "plain" },
      // Controllers copy labels and annotations to what they make.
      { name: "copy", labels: { "keelson/stack": stack.owner.hash }, annotations: { "keelson/owner": stack.owner.id } },
    ].map((metadata) => api("POST", configMaps, { metadata })),
  );

  const life = new Scenario(stack, random, log);
  let spec = nextSpec(stack.name, undefined, random);
  for (let run = 0; run < FAULTY_RUNS; run++) {
    // In two runs of each seed the commands take turns, so that even a few seeds have them all.
    const turns = [...new Set(COMMANDS)];
    const command = run === 0 ? "up" : run <= 2 ? turns[(2 * seed + run) % turns.length] : random.pick(COMMANDS);
    const killAt = random.chance(run === 0 ? 0.3 : 0.55) ? 1 + random.below(16) : Infinity;
    await life.run(command, spec, { seed: `${seed}/${run}`, killAt, lands: random.chance(0.6) });
    if (random.chance(0.3)) await life.changePassword();
    if (random.chance(0.8)) spec = nextSpec(stack.name, spec, random);
  }

  if (random.chance(0.8)) {
    await life.run("up", spec);
    if (seed % 2)
      spec = await life.adoptAgain(spec, { seed: `${seed}/adopt`, killAt: 1 + random.below(8), lands: true });
    const { revisions, entries } = await stack.inventory();
    expect(revisions.at(-1).ok).toBe(true);
    const stored = revisions.filter(({ ok }) => ok).map(({ number }) => `state-r${number}`);
    const named = [...revisions, ...entries.map(({ data }) => data)].flatMap((one) => one?.secrets ?? []);
    const renderings = named.flatMap((name) => /-rendering-.*/.exec(name)?.map((end) => `state${end}`) ?? []);
    expect(await stack.stateSecrets()).toEqual(["state", ...stored, ...new Set(renderings)].sort());
    expect(changes((await runCommand(spec, ["preview", "--verify"]))!)).toEqual([]);
  }
  await life.run("destroy", spec);
  expect([await stack.stateSecrets(), await stack.values()]).toEqual([[], { plain: undefined, copy: undefined }]);
  for (const before of bystanders) expect(await api("GET", `${configMaps}/${before.metadata.name}`)).toEqual(before);
}

test(
  "through kills and faults, exit 0 means that the cluster equals the program, and nothing is lost or orphaned",
  async () => {
    const seeds = Array.from({ length: SEEDS }, (_, index) => FIRST + index);
    const failures = await pLimit(AT_ONCE).map(seeds, async (seed) => {
      const log = [`Seed ${seed} failed (KEELSON_CHAOS_FIRST=${seed} KEELSON_CHAOS_SEEDS=1):`];
      return scenario(seed, log).then(
        () => [],
        (error) => [...log, error.stack].join("\n"),
      );
    });
    if (process.env.KEELSON_CHAOS_SEEDS) process.stderr.write(`${SEEDS} seeds: ${JSON.stringify(tally)}\n`);
    if (failures.flat().length > 0) throw new Error(failures.flat().join("\n\n"));
    expect(tally.runs).toBe(SEEDS * FAULTY_RUNS + (tally.adopt ?? 0));
    const expected =
      SEEDS < 6 ? [] : [...Object.keys(FAULTS), ...COMMANDS, "adopt", "kills", "exit 0", "passwords changed by hand"];
    expect(expected.filter((what) => !tally[what])).toEqual([]);
  },
  300_000 + SEEDS * 30_000,
);
