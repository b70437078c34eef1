import pLimit from "p-limit";
import { type Dice, dice } from "@test-support/dice";
import { count, runFaulty, tally } from "@test-support/faulty-run";
import { BIN } from "@test-support/project";
import { api } from "@test-support/state";
import { allChanges, allErrors, map, programText, read, repository } from "@test-support/repository";

const SEEDS = Number(process.env.KEELSON_CHAOS_SEEDS ?? 3);
const FIRST = Number(process.env.KEELSON_CHAOS_FIRST ?? 1);
const COMMANDS = ["up", "move", "rename"];
const PARTS = ["one", "two", "three", "four"];

/** Three programs, of which each reads the one before. Each part is a component with a password, and is in one of them. */
class Scenario {
  private readonly names = ["a", "b", "c"];
  private readonly homes: Record<string, number>;
  private value = 0;
  private readonly seen = new Map<string, string>();

  constructor(
    private readonly repo: Awaited<ReturnType<typeof repository>>,
    private readonly random: Dice,
    private readonly log: string[],
  ) {
    this.homes = Object.fromEntries(PARTS.map((part) => [part, random.below(3)]));
  }

  private write(): void {
    const part = (name: string) => `{ const parent = new k.ComponentResource("test:index:Part", "${name}");
      const password = new k.random.RandomPassword("${name}", { length: 20 }, { parent }).result;
      new k.Secret("${name}", { stringData: { password, value: outputs.value } }, { parent }); }`;
    this.names.forEach((name, index) => {
      const parts = PARTS.filter((one) => this.homes[one] === index).map(part);
      const value = index ? read(this.names[index - 1], "value") : `"${this.value}"`;
      this.repo.write(
        `stacks/p${index}/stack.ts`,
        programText(name, `outputs.value = ${value}; ${map(`anchor-${index}`, "outputs.value")} ${parts.join("")}`),
      );
    });
  }

  private list = async (plural: string, root = "/api/v1") =>
    (await api("GET", `${root}/namespaces/${this.repo.namespace}/${plural}`)).items;

  /** Runs a command with faults and, if it is killed, again. */
  private async finish(seed: string, args: string[], ifDone?: RegExp): Promise<void> {
    const { random, repo, log } = this;
    const leases = "/apis/coordination.k8s.io/v1";
    for (let attempt = 0; ; attempt++) {
      const killAt =
        attempt < 2 && random.chance(0.8 - attempt * 0.4)
          ? 1 + random.below(args.includes("--all") ? 36 : 16)
          : Infinity;
      const trouble = { seed: `${seed}/${attempt}`, killAt, lands: random.chance(0.6) };
      const result = await runFaulty([BIN, ...args], { cwd: repo.folder }, trouble);
      log.push(`${args.join(" ")} ${JSON.stringify(trouble)}: ${result ? allErrors(result) || "ok" : "killed"}`);
      await this.expectNothingLost(args[0]);
      if (result) return expect(allErrors(result)).toMatch(attempt > 0 && ifDone && !result.ok ? ifDone : /^$/);
      count(`${args[0]} killed`);
      for (const { metadata } of await this.list("leases", leases))
        await api("PATCH", `${leases}/namespaces/${repo.namespace}/leases/${metadata.name}`, {
          spec: { leaseDurationSeconds: 1 },
        });
      // Whatever a kill has left, the programs as they are lose nothing.
      if (args[0] !== "move" && args[0] !== "rename") continue;
      await repo.json("up", `stacks/p${random.below(3)}`, "--yes");
      await this.expectNothingLost("up");
    }
  }

  private async expectNothingLost(command: string): Promise<void> {
    const secrets = (await this.list("secrets")).filter(({ metadata }) => PARTS.includes(metadata.name));
    const live = new Map<string, string>(
      secrets.map(({ metadata, data }) => [metadata.name, metadata.uid + data.password]),
    );
    for (const [name, identity] of this.seen)
      if (command !== "destroy" || live.has(name)) expect(live.get(name)).toBe(identity);
    for (const [name, identity] of live) this.seen.set(name, identity);
  }

  async step(command: string, seed: string): Promise<void> {
    const { random, names, homes, repo } = this;
    const part = random.pick(PARTS);
    const [from, to] = [homes[part], (homes[part] + 1 + random.below(2)) % 3];
    count(command);
    if (command === "move")
      await this.finish(seed, ["move", `Part/${part}`, "--from", names[from], "--to", names[to]], /names nothing/);
    if (command === "rename") {
      await this.finish(seed, ["rename", names[from], `${names[from]}x`], /has been renamed/);
      names[from] += "x";
    } else homes[part] = to;
    this.value++;
    this.write();
    await this.finish(`${seed}/up`, ["up", "--all"]);
    for (const name of PARTS) {
      const { metadata, data } = await repo.get("Secret", name);
      expect([metadata.annotations["keelson/owner"], atob(data.value)]).toEqual([
        `${repo.namespace}/${names[homes[name]]}/default`,
        `${this.value}`,
      ]);
    }
  }

  async end(seed: string): Promise<void> {
    expect(allChanges(await this.repo.succeeds("preview", "--all", "--verify"))).toEqual([]);
    await this.finish(seed, ["destroy", "--all"]);
    const left = [
      ...(await this.list("secrets")),
      ...(await this.list("configmaps")),
      ...(await this.list("leases", "/apis/coordination.k8s.io/v1")),
    ];
    expect(left.map(({ metadata }) => metadata.name)).toEqual(["kube-root-ca.crt"]);
  }
}

test(
  "through kills and faults, --all, move and rename finish when they are run again, and recreate nothing",
  async () => {
    const seeds = Array.from({ length: SEEDS }, (_, index) => FIRST + index);
    const failures = await pLimit(6).map(seeds, async (seed) => {
      const log = [`Seed ${seed} failed (KEELSON_CHAOS_FIRST=${seed} KEELSON_CHAOS_SEEDS=1):`];
      const life = new Scenario(await repository({}), dice(`${seed}`), log);
      try {
        for (const [run, command] of ["up", COMMANDS[seed % 3], COMMANDS[(seed + 1) % 3]].entries())
          await life.step(command, `${seed}/${run}`);
        await life.end(`${seed}/end`);
        return [];
      } catch (error) {
        return [...log, error.stack].join("\n");
      }
    });
    if (process.env.KEELSON_CHAOS_SEEDS) process.stderr.write(`${SEEDS} seeds: ${JSON.stringify(tally)}\n`);
    if (failures.flat().length > 0) throw new Error(failures.flat().join("\n\n"));
    expect((SEEDS < 3 ? [] : [...COMMANDS, "up killed"]).filter((what) => !tally[what])).toEqual([]);
  },
  300_000 + SEEDS * 40_000,
);
