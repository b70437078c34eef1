import type { Sample } from "./lab";

export const table = (head: string[], rows: string[][]): string =>
  rows.length ? [head, head.map(() => "---"), ...rows].map((row) => `| ${row.join(" | ")} |`).join("\n") : "";
export const time = ({ seconds }: Pick<Sample, "seconds">): string => `${seconds.toFixed(seconds < 10 ? 2 : 1)} s`;
export const memory = ({ megabytes }: Pick<Sample, "megabytes">): string => `${megabytes.toFixed(0)} MB`;
export const judged = (text: string, met: boolean): string => (met ? text : `**${text}, missed**`);

export const HEAD = ["On loopback", "Measured", "Target"];

/** The last two cells of a row in which Keelson is to be `factor` times faster than a peer. */
export function timesFaster(ours: Sample, theirs: Sample, factor: number): string[] {
  const ratio = theirs.seconds / ours.seconds;
  return [
    judged(`${time(ours)} against ${time(theirs)}: ${ratio.toFixed(1)}× faster`, ratio >= factor),
    `at least ${factor}×`,
  ];
}

/** The last two cells of a row in which Keelson may take at most `factor` times as long as a baseline. */
export function timesAsLong(ours: Sample, base: Sample, factor: number): string[] {
  const ratio = ours.seconds / base.seconds;
  return [judged(`${time(ours)} against ${time(base)}: ${ratio.toFixed(2)}×`, ratio <= factor), `at most ${factor}×`];
}

export const memoryUnder = (sample: Sample, megabytes: number): string[] => [
  judged(memory(sample), sample.megabytes < megabytes),
  `under ${megabytes} MB`,
];

/** What follows this line in a report is for tuning, and stays out of the manual. */
export const FOR_TUNING = "For tuning:";

/** A report as the manual shows it: the figures, without the project's own targets. */
export function forManual(report: string): string {
  const withoutTargets = (part: string): string =>
    /^\|.* Target \|$/m.test(part) ? part.replace(/[^|\n]*\|$/gm, "") : part;
  return report
    .split(FOR_TUNING)[0]!
    .trim()
    .split("\n\n")
    .map(withoutTargets)
    .join("\n\n")
    .replace(/\*\*(.*?), missed\*\*/g, "$1")
    .replace(/ \(([\d.]+×|target)\)/g, "");
}
