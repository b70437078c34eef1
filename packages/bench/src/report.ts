import { FOR_TUNING, judged, memory, table, time } from "./figures";
import { LINKS, type Sample } from "./lab";
import { FLOORS, RUNS, TARGETS } from "./peers";
import { PULUMI_APPS, PULUMI_TASKS } from "./pulumi";
import { type Samples, median } from "./tools";
import type { Waiting } from "./waiting";

function ratios(samples: Samples): string[][] {
  return TARGETS.flatMap(({ title, ours, theirs, factor }) => {
    const cells = LINKS.map((link) => {
      const [keelson, peer] = [samples.of(`${ours} ${link}`), samples.of(`${theirs} ${link}`)];
      const ratio = keelson && peer && peer.seconds / keelson.seconds;
      return ratio ? judged(`${ratio.toFixed(ratio < 10 ? 2 : 1)}× (${factor[link]}×)`, ratio >= factor[link]) : "";
    });
    return cells.some(Boolean) ? [[title, ...cells]] : [];
  });
}

function floorRatios(samples: Samples): string[][] {
  return FLOORS.flatMap(({ title, ours, floor, factor }) => {
    const cells = LINKS.map((link) => {
      const [keelson, least] = [samples.of(`${ours} ${link}`), samples.of(`${floor} ${link}`)];
      const [ratio, target] = [keelson && least && keelson.seconds / least.seconds, factor[link]];
      return ratio ? judged(`${ratio.toFixed(2)}×${target ? ` (${target}×)` : ""}`, ratio <= (target ?? Infinity)) : "";
    });
    return cells.some(Boolean) ? [[title, ...cells]] : [];
  });
}

function runs(samples: Samples): string[][] {
  return Object.entries(RUNS).flatMap(([name, { task, tool }]) => {
    const [near, far] = LINKS.map((link) => samples.of(`${name} ${link}`));
    const either = near ?? far;
    return either
      ? [
          [
            task,
            tool.startsWith("floor") ? tool : `\`${tool}\``,
            near ? time(near) : "",
            far ? time(far) : "",
            memory(either),
            String(either.requests),
          ],
        ]
      : [];
  });
}

function others(samples: Samples, waiting: Waiting | undefined): string[][] {
  const rows: string[][] = [];
  const pair = (
    title: string,
    names: [string, string],
    target: string,
    judge: (a: Sample, b: Sample) => [string, boolean],
  ): void => {
    const [a, b] = names.map((name) => samples.of(name));
    if (a && b) rows.push([title, judged(...judge(a, b)), target]);
  };
  const counted = (sample: Sample): string => `${time(sample)} and ${sample.requests} requests`;
  const alike = (a: Sample, b: Sample): [string, boolean] => [
    `${counted(b)}, against ${counted(a)}`,
    b.seconds <= a.seconds * 1.2,
  ];
  for (const command of ["up", "preview"]) {
    const names: [string, string] = [`${command} 1000`, `${command} 10000`];
    const what = command === "up" ? "First `up`" : "Unchanged `preview`";
    pair(`${what} of 10,000 ConfigMaps and Secrets, against 1,000`, names, "at most 12×", (a, b) => [
      `${time(b)} against ${time(a)}: ${(b.seconds / a.seconds).toFixed(1)}×`,
      b.seconds <= 12 * a.seconds,
    ]);
    pair("Their peak memory", names, "under 400 and 150 MB", (a, b) => [
      `${memory(b)} and ${memory(a)}`,
      b.megabytes < 400 && a.megabytes < 150,
    ]);
  }
  pair("Unchanged `preview` over 200 namespaces, against one", ["together", "spread"], "as fast (within 20%)", alike);
  pair(
    "The same of 10 objects among 10,000 foreign ones, against alone",
    ["alone", "crowded"],
    "as fast (within 20%)",
    alike,
  );
  pair(
    "First `preview` of the Gateway API, against `kubectl diff`",
    ["gateway kubectl", "gateway keelson"],
    "no slower",
    (a, b) => [`${time(b)} against ${time(a)}`, b.seconds <= a.seconds],
  );
  const adds =
    (limit: number) =>
    (a: Sample, b: Sample): [string, boolean] => [
      `${((b.seconds - a.seconds) * 1000).toFixed(0)} ms more than ${time(a)}`,
      b.seconds - a.seconds < limit,
    ];
  pair('`require("keelson")`, against bare Node', ["node", "require"], "under 150 ms more", adds(0.15));
  pair(
    "A small program under ts-node, against an empty file",
    ["ts-node empty", "ts-node program"],
    "under 1 s more",
    adds(1),
  );
  if (waiting) {
    const worst = Math.max(...waiting.delays);
    rows.push([
      "From a status change to the report of readiness",
      judged(
        `median ${median(waiting.delays).toFixed(0)} ms, worst of ${waiting.delays.length} ${worst.toFixed(0)} ms`,
        worst <= 100,
      ),
      "within 100 ms",
    ]);
    rows.push([
      "Watches while waiting for 200 Deployments",
      judged(String(waiting.watches), waiting.watches <= 6),
      "a handful",
    ]);
  }
  return rows;
}

/** The figures as Markdown. */
export function renderReport(samples: Samples, waiting: Waiting | undefined, setting: string): string {
  return [
    setting,
    table(["1,000 objects", "Tool", "Loopback", "20 ms", "Peak memory", "Requests"], runs(samples)),
    FOR_TUNING,
    table(["Times faster (target)", "Loopback", "20 ms"], ratios(samples)),
    table(["Times as long as the floor (target)", "Loopback", "20 ms"], floorRatios(samples)),
    table(["On loopback", "Measured", "Target"], others(samples, waiting)),
  ]
    .filter(Boolean)
    .join("\n\n");
}

/** The comparison with Pulumi as Markdown, or an empty string if Pulumi was not run. */
export function renderPulumiReport(samples: Samples): string {
  const rows = PULUMI_TASKS.flatMap(({ title, factor = 0 }) => {
    const [ours, theirs] = ["keelson", "pulumi"].map((tool) => samples.of(`${tool} ${title}`));
    if (!ours || !theirs) return [];
    const both = [
      judged(`${time(ours)}, ${memory(ours)}`, ours.megabytes * 5 <= theirs.megabytes),
      `${time(theirs)}, ${memory(theirs)}`,
    ];
    const ratio = theirs.seconds / ours.seconds;
    return [[title, ...both, judged(`${ratio.toFixed(1)}×${factor ? ` (${factor}×)` : ""}`, ratio >= factor)]];
  });
  return table([`${PULUMI_APPS * 5} objects, on loopback`, "Keelson", "Pulumi", "Times faster"], rows);
}
