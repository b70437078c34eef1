import { HEAD, judged, memory, memoryUnder, table, time, timesAsLong } from "./figures";
import type { Lab } from "./lab";
import { PREVIEW, deploy } from "./scale";
import { Samples, floor, keelson } from "./tools";
import { type Workload, writeWorkload } from "./workload";

/** An unchanged preview of 20,000 ConfigMaps, against the least that kubectl can do to fetch them. */
export async function measureAgainstRawList(lab: Lab, rounds: number): Promise<string> {
  const samples = new Samples();
  const { cwd } = await deploy(lab, { name: "raw", apps: 20_000, kinds: "configMaps" });
  for (let round = 0; round < rounds; round++) {
    samples.add("get --raw", await lab.measure(["kubectl", "get", "--raw", "/api/v1/namespaces/raw/configmaps"]));
    samples.add("preview", await lab.measure(PREVIEW, { cwd }));
  }
  return table(HEAD, [
    [
      "Unchanged `preview` of 20,000 ConfigMaps, against `kubectl get --raw`",
      ...timesAsLong(samples.of("preview")!, samples.of("get --raw")!, 4),
    ],
  ]);
}

/** Stacks of 50,000 and 100,000 ConfigMaps. Their first deployments take minutes, and are measured once. */
export async function measureLargeStacks(lab: Lab, rounds: number): Promise<string> {
  const samples = new Samples();
  const workload: Workload = { name: "large", apps: 50_000, kinds: "configMaps" };
  const { cwd, sample: first } = await deploy(lab, workload);
  samples.add("first up", first);
  for (let round = 0; round < rounds; round++) {
    samples.add("list", await lab.measure(floor("list"), { cwd }));
    samples.add("preview", await lab.measure(PREVIEW, { cwd }));
    const changed = { ...workload, edition: round + 1 };
    samples.add("change", await lab.measure(keelson("up"), { cwd: writeWorkload(changed, lab.scratch) }));
    await lab.verify(changed);
  }
  const { sample: double } = await deploy(lab, { ...workload, name: "larger", apps: 100_000 });
  samples.add("first up of twice as many", double);
  const [list, preview, change] = [samples.of("list")!, samples.of("preview")!, samples.of("change")!];
  const growth = double.seconds / first.seconds;
  return table(HEAD, [
    ["Unchanged `preview` of 50,000 ConfigMaps, against a bare list", ...timesAsLong(preview, list, 4)],
    ["Its peak memory", ...memoryUnder(preview, 400)],
    [`\`up\` with one of them changed (${memory(change)}), against that preview`, ...timesAsLong(change, preview, 1.3)],
    [`Peak memory of their first \`up\`, which takes ${time(first)}`, ...memoryUnder(first, 500)],
    [
      `First \`up\` of 100,000 (${memory(double)}), against 50,000`,
      judged(`${time(double)}: ${growth.toFixed(2)}×`, growth <= 2.4),
      "2×, within 20%",
    ],
  ]);
}
