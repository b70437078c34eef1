import { spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { HEAD, judged, memory, table, time, timesFaster } from "./figures";
import { type Lab, ROOT, type Sample } from "./lab";
import { Samples } from "./tools";
import { type Workload, writeWorkload } from "./workload";

const BIN = path.join(ROOT, "dist/bin.js");
const all = (command: string): string[] => [process.execPath, BIN, command, "--all"];
const loop = (command: string): string[] => [
  "bash",
  "-ec",
  `for stack in stacks/*; do "$0" "$1" ${command} "$stack"; done`,
  process.execPath,
  BIN,
];
const HELMFILE_DIFF =
  "set -o pipefail; helmfile template --skip-deps | kubectl diff --server-side --force-conflicts -f -";

/** A Git repository with stacks of 10 objects, each in a namespace of its own. The same objects are a helmfile's releases. */
async function writeRepository(
  lab: Lab,
  name: string,
  count: number,
): Promise<{ cwd: string; verify(): Promise<unknown> }> {
  const cwd = path.join(lab.scratch, name);
  const workloads = Array.from({ length: count }, (_, index): Workload => ({
    name: `${name}-${index}`,
    apps: 2,
    kinds: "all",
  }));
  mkdirSync(cwd);
  for (const workload of workloads) {
    writeWorkload(workload, path.join(cwd, "stacks"));
    await lab.createNamespaces(workload);
  }
  const releases = workloads.map((one) => ({
    name: one.name,
    namespace: one.name,
    chart: `./stacks/${one.name}/chart`,
  }));
  writeFileSync(
    path.join(cwd, "helmfile.yaml"),
    `helmDefaults: { wait: true }\nreleases: ${JSON.stringify(releases)}\n`,
  );
  writeFileSync(path.join(cwd, "keelson.yaml"), `programs: ["stacks/*"]\nstateNamespace: ${name}\n`);
  await lab.measure(
    ["sh", "-c", "git init -q && git add . && git -c user.name=B -c user.email=b@example.com commit -qm Stacks"],
    { cwd },
  );
  // Like the other benchmarks, this one finds the programs compiled.
  await lab.measure(all("check"), { cwd });
  return {
    cwd,
    verify: async () => {
      for (const workload of workloads) await lab.verify(workload);
    },
  };
}

/** Repositories of 100 and 1,000 stacks. Their first deployments are measured once. */
export async function measureRepositories(lab: Lab, rounds: number, withPeers: boolean): Promise<string> {
  const samples = new Samples();
  const measure = async (
    name: string,
    count: number,
    up: string[],
    preview: string[],
  ): Promise<[up: Sample, preview: Sample]> => {
    const { cwd, verify } = await writeRepository(lab, name, count);
    samples.add(`${name} up`, await lab.measure(up, { cwd, withChildren: true }));
    await verify();
    for (let round = 0; round < rounds; round++)
      samples.add(`${name} preview`, await lab.measure(preview, { cwd, withChildren: true }));
    return [samples.of(`${name} up`)!, samples.of(`${name} preview`)!];
  };
  const hasHelmfile = withPeers && !spawnSync("helmfile", ["--version"], { env: lab.env }).error;
  if (withPeers && !hasHelmfile) console.error("helmfile is left out: it is not on the PATH.");
  const expectingNone = [...all("preview"), "--expect-no-changes"];
  const hundred = await measure("hundred", 100, all("up"), expectingNone);
  const looped = withPeers ? await measure("looped", 100, loop("up"), loop("preview")) : undefined;
  const helmfile = hasHelmfile
    ? await measure(
        "helmfile",
        100,
        ["helmfile", "sync", "--skip-deps", "--concurrency", "8"],
        ["bash", "-c", HELMFILE_DIFF],
      )
    : undefined;
  const thousand = await measure("thousand", 1_000, all("up"), expectingNone);

  const tasks = [
    { title: "First `up --all`", factor: 4, peer: "`helmfile sync`" },
    { title: "Unchanged `preview --all`", factor: 10, peer: "`helmfile template` piped into `kubectl diff`" },
  ];
  const rows = tasks.flatMap(({ title, factor, peer }, index) => {
    const [small, large] = [hundred[index]!, thousand[index]!];
    const growth = large.seconds / small.seconds;
    return [
      ...(looped
        ? [[`${title} of 100 stacks, against a shell loop`, ...timesFaster(small, looped[index]!, factor)]]
        : []),
      ...(helmfile ? [[`The same, against ${peer}`, timesFaster(small, helmfile[index]!, 0)[0]!, ""]] : []),
      [
        `${title} of 1,000 stacks, against 100`,
        judged(`${time(large)} against ${time(small)}: ${growth.toFixed(1)}×`, growth <= 12),
        "at most 12×",
      ],
      ["Its peak memory, in all its processes", judged(memory(large), large.megabytes < 1_000), "under 1 GB"],
    ];
  });
  return table(HEAD, rows);
}
