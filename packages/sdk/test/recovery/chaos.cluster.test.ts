import { ConfigMap, type Result, type Stack } from "keelson";
import pLimit from "p-limit";
import { type Item, KINDS, declare, dice, mutate } from "./random-programs";
import { type Rule, type Verdict, api, changes, isWrite, ok, stateful } from "./support";

const SEEDS = Number(process.env.KEELSON_CHAOS_SEEDS ?? 4);
const FIRST = Number(process.env.KEELSON_CHAOS_FIRST ?? 1);
/** A seed spends most of its time waiting for namespaces to go and for locks to expire. */
const AT_ONCE = 12;
const FAULTY_RUNS = 4;

const FAULTS: Verdict[] = [
  "drop",
  "lose",
  "lose",
  { status: 429, headers: { "retry-after": "0" } },
  { status: 500 },
  { status: 500, message: "Internal error occurred" },
  { status: 502, body: "<html>Bad Gateway</html>" },
  { status: 503 },
];

const COMMANDS: Record<string, (stack: Stack) => Promise<Result>> = {
  up: (stack) => stack.up(),
  destroy: (stack) => stack.destroy(),
  rollback: (stack) => stack.rollback(),
};

const tally = { runs: 0, kills: 0, faults: 0 };

function faults(seed: string): Rule {
  const { chance, pick } = dice(seed);
  let requests = 0;
  return (request) => {
    // A server that has never answered is rightly taken to be down.
    if (++requests <= 2 || !chance(isWrite(request) ? 0.25 : 0.08)) return "pass";
    tally.faults++;
    return request.watch ? { cutAfter: 50 } : pick(FAULTS);
  };
}

/** The objects of the random kinds in these namespaces, whatever marks they have. */
async function itemsIn(namespaces: string[]) {
  const lists = namespaces.flatMap((namespace) =>
    Object.entries(KINDS).map(async ([kind, { api: root, plural }]) =>
      (await api("GET", `${root}/namespaces/${namespace}/${plural}`)).items.map((live: any) => ({ kind, live })),
    ),
  );
  return (await Promise.all(lists)).flat().filter(({ live }) => live.metadata.name.startsWith("item-"));
}

async function scenario(seed: number, log: string[]): Promise<void> {
  const random = dice(`${seed}`);
  const stack = await stateful();
  const [home, inner] = [stack.namespace, `${stack.namespace}-inner`];
  const configMaps = `/api/v1/namespaces/${home}/configmaps`;
  const bystanders = await Promise.all(
    [
      { name: "plain" },
      // Controllers copy labels and annotations to what they make.
      { name: "copy", labels: { "keelson/stack": stack.owner.hash }, annotations: { "keelson/owner": stack.owner.id } },
    ].map((metadata) => api("POST", configMaps, { metadata })),
  );

  let items: Item[] = [];
  let own: string[] = [];
  const nextProgram = () => {
    if (random.chance(0.2)) own = own.length > 0 ? [] : [inner];
    const [declared, namespaces] = [(items = mutate(items, [home, ...own], random)), own];
    const anchorName = `anchor-${random.below(3)}`;
    return () => {
      declare(declared, namespaces);
      new ConfigMap(anchorName, { metadata: { name: "anchor" } });
    };
  };

  // Every program declares the anchor, under one logical name or another, so only `destroy` may end its life.
  let anchor: string | undefined;
  const checkAnchor = async (command: string) => {
    const uid = (await api("GET", `${configMaps}/anchor`))?.metadata.uid;
    if (anchor && command !== "destroy") expect(uid).toBe(anchor);
    anchor = command === "destroy" ? undefined : uid;
  };

  let program = nextProgram();
  for (let run = 0; run < FAULTY_RUNS; run++) {
    const command = run === 0 ? "up" : random.pick(["up", "up", "up", "up", "destroy", "rollback"]);
    let writesLeft = random.chance(0.6) ? 1 + random.below(12) : Infinity;
    log.push(`${command}, to die at write ${writesLeft}: ${JSON.stringify({ own, items })}`);
    let result!: Result;
    const died = await stack.killed(
      async (via) => (result = await COMMANDS[command]!(stack.with(program, via))),
      (request) => isWrite(request) && --writesLeft === 0,
      { lands: random.chance(0.6), before: faults(`${seed}/${run}`) },
    );
    tally.runs++;
    if (died) tally.kills++;
    // Faults that pass are no reason to fail, and neither is what an earlier run left.
    else expect(result.errors.filter((error) => !error.startsWith("There is no earlier revision"))).toEqual([]);

    const recorded = ((await stack.inventory())?.entries ?? []).map((entry: any) => `${entry.namespace}/${entry.name}`);
    const present = (await itemsIn([home, inner])).map(
      ({ live }) => `${live.metadata.namespace}/${live.metadata.name}`,
    );
    expect(recorded).toEqual(expect.arrayContaining(present));
    await checkAnchor(command);
    if (random.chance(0.8)) program = nextProgram();
  }

  const expectCluster = async (wanted: Item[], namespaces: string[]) => {
    const found = await itemsIn([home, inner]);
    const nameOf = (uid: string) => found.find(({ live }) => live.metadata.uid === uid)?.live.metadata.name ?? uid;
    const actual = found.map(({ kind, live }) => {
      const { namespace, name, annotations, deletionTimestamp = "" } = live.metadata;
      return `${kind} ${namespace}/${name} ${KINDS[kind]!.valueOf(live)} ${nameOf(annotations.reads)}${deletionTimestamp}`;
    });
    const expected = wanted.map(
      (one) => `${one.kind} ${one.namespace}/${one.name} ${one.value} ${one.reads ?? "nothing"}`,
    );
    expect(actual.sort()).toEqual(expected.sort());
    expect((await api("GET", `/api/v1/namespaces/${inner}`))?.status.phase).toBe(namespaces[0] && "Active");
    expect(await stack.lease()).toBeUndefined();
    for (const before of bystanders) expect(await api("GET", `${configMaps}/${before.metadata.name}`)).toEqual(before);
  };

  if (random.chance(0.8)) {
    log.push(`a clean up: ${JSON.stringify({ own, items })}`);
    await ok(stack.with(program).up());
    await expectCluster(items, own);
    await checkAnchor("up");
    const { entries, revisions } = await stack.inventory();
    expect(entries).toHaveLength(items.length + own.length + 1);
    expect(revisions.at(-1).ok).toBe(true);
    const stored = revisions.filter(({ ok }: any) => ok).map(({ number }: any) => `state-r${number}`);
    expect(await stack.stateSecrets()).toEqual(["state", ...stored]);
    expect(changes(await ok(stack.with(program).preview({ verify: true })))).toEqual([]);
  }
  log.push("a clean destroy");
  await ok(stack.with().destroy());
  await expectCluster([], []);
  expect([await stack.stateSecrets(), await api("GET", `${configMaps}/anchor`)]).toEqual([[], undefined]);
}

test(
  "after any kills and faults, one clean run makes the cluster equal the last program, with no orphan and no bystander touched",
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
    expect(tally.runs).toBe(SEEDS * FAULTY_RUNS);
  },
  240_000 + SEEDS * 20_000,
);
