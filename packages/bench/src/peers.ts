import type { Lab, Link } from "./lab";
import { type Samples, floor, helm, keelson, kubectl } from "./tools";
import { type Workload, writeWorkload } from "./workload";

interface Run {
  task: "Create" | "Nothing changed" | "One object changed";
  tool: string;
  /** Runs with the same owner act on the same objects. */
  owner: string;
  command(namespace: string): string[];
}

/** The measured commands in running order, which keeps the peers of one task side by side. */
export const RUNS = {
  floorCreate: { task: "Create", tool: "floor", owner: "floor", command: () => floor("apply") },
  kubectlCreate: { task: "Create", tool: "kubectl apply", owner: "kubectl", command: () => kubectl("apply") },
  fastCreate: {
    task: "Create",
    tool: "keelson up --skip-preview --skip-await",
    owner: "fast",
    command: () => keelson("up", "--skip-preview", "--skip-await"),
  },
  helmCreate: { task: "Create", tool: "helm install --wait", owner: "helm", command: helm },
  create: { task: "Create", tool: "keelson up", owner: "keelson", command: () => keelson("up") },
  floorList: { task: "Nothing changed", tool: "floor (list)", owner: "floor", command: () => floor("list") },
  floorDryRun: {
    task: "Nothing changed",
    tool: "floor (dry-run all)",
    owner: "floor",
    command: () => floor("dry-run"),
  },
  diff: { task: "Nothing changed", tool: "kubectl diff", owner: "kubectl", command: () => kubectl("diff") },
  preview: {
    task: "Nothing changed",
    tool: "keelson preview",
    owner: "keelson",
    command: () => keelson("preview", "--expect-no-changes"),
  },
  kubectlChange: {
    task: "One object changed",
    tool: "kubectl apply",
    owner: "kubectl",
    command: () => kubectl("apply"),
  },
  change: { task: "One object changed", tool: "keelson up", owner: "keelson", command: () => keelson("up") },
} satisfies Record<string, Run>;

export type RunName = keyof typeof RUNS;

/** How many times faster than its peer Keelson is to be. */
export const TARGETS: { title: string; ours: RunName; theirs: RunName; factor: Record<Link, number> }[] = [
  {
    title: "`preview`, nothing changed, against `kubectl diff`",
    ours: "preview",
    theirs: "diff",
    factor: { loopback: 6, "20 ms": 25 },
  },
  {
    title: "`up`, one object changed, against `kubectl apply`",
    ours: "change",
    theirs: "kubectlChange",
    factor: { loopback: 3, "20 ms": 10 },
  },
  {
    title: "First `up`, with plan and readiness, against Helm",
    ours: "create",
    theirs: "helmCreate",
    factor: { loopback: 1.4, "20 ms": 4 },
  },
  {
    title: "First `up --skip-preview --skip-await`, against `kubectl apply`",
    ours: "fastCreate",
    theirs: "kubectlCreate",
    factor: { loopback: 1, "20 ms": 3 },
  },
];

/** How many times as long as the bare requests Keelson may take. */
export const FLOORS: { title: string; ours: RunName; floor: RunName; factor: Partial<Record<Link, number>> }[] = [
  { title: "`preview`, nothing changed", ours: "preview", floor: "floorList", factor: { loopback: 2 } },
  {
    title: "First `up`, with plan and readiness",
    ours: "create",
    floor: "floorCreate",
    factor: { loopback: 1.4, "20 ms": 1.2 },
  },
];

/** One round of 1,000 objects for each tool, in namespaces of their own. */
export async function comparePeers(
  lab: Lab,
  samples: Samples,
  link: Link,
  round: number,
  wanted: (run: Run) => boolean,
): Promise<void> {
  for (const [name, run] of Object.entries<Run>(RUNS).filter(([, run]) => wanted(run))) {
    const workload: Workload = {
      name: `${run.owner}-${link.replace(" ", "")}-${round}`,
      apps: 200,
      kinds: "all",
      edition: Number(run.task === "One object changed"),
    };
    if (run.task === "Create") await lab.createNamespaces(workload);
    samples.add(
      `${name} ${link}`,
      await lab.measure(run.command(workload.name), { cwd: writeWorkload(workload, lab.scratch), link }),
    );
    await lab.verify(workload);
  }
}
