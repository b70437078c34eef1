import path from "node:path";
import { ROOT, type Sample } from "./lab";

export const keelson = (command: string, ...flags: string[]): string[] => [
  process.execPath,
  path.join(ROOT, "dist/bin.js"),
  command,
  "stack.ts",
  ...flags,
];
/** Unless told not to, `kubectl apply` parses an OpenAPI document for each object. The server validates in any case. */
export function kubectl(command: "apply" | "diff", source = "objects.yaml"): string[] {
  return ["kubectl", command, "--server-side", ...(command === "apply" ? ["--validate=false"] : []), "-f", source];
}
export const floor = (mode: string): string[] => [
  process.execPath,
  path.join(__dirname, "floor.cjs"),
  mode,
  "objects.json",
];
export const helm = (namespace: string): string[] => [
  "helm",
  "install",
  "bench",
  "./chart",
  "-n",
  namespace,
  "--wait",
  "--qps",
  "1000",
  "--burst-limit",
  "2000",
];

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1]! + sorted[sorted.length >> 1]!) / 2;
}

/** The samples of a benchmark, by the name of what was run. */
export class Samples {
  private readonly all = new Map<string, Sample[]>();

  add(name: string, sample: Sample): void {
    this.all.set(name, [...(this.all.get(name) ?? []), sample]);
    console.error(
      `${name}: ${sample.seconds.toFixed(2)} s, ${sample.megabytes.toFixed(0)} MB, ${sample.requests} requests`,
    );
  }

  /** The median of each figure. Undefined if it was not run. */
  of(name: string): Sample | undefined {
    const samples = this.all.get(name);
    const middle = (figure: keyof Sample): number => median(samples!.map((sample) => sample[figure]));
    return samples && { seconds: middle("seconds"), megabytes: middle("megabytes"), requests: middle("requests") };
  }
}
