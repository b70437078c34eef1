import type { Finding } from "../validate/finding";
import { Program } from "./program";
import { autoscaledRequestsExist, ingressPortsExist, keysExist, replicasAreLeftToAutoscalers } from "./references";
import { selectorsMatch, workloadsSelectTheirPods } from "./selectors";

const rules = [
  selectorsMatch,
  workloadsSelectTheirPods,
  keysExist,
  ingressPortsExist,
  replicasAreLeftToAutoscalers,
  autoscaledRequestsExist,
];

/** Warns of mistakes that show only across whole objects. `index` is the position of the object to change. */
export function checkTogether(
  objects: readonly unknown[],
  options: { isUnknown?: ((value: unknown) => boolean) | undefined } = {},
): (Finding & { index: number })[] {
  const program = new Program(objects, options.isUnknown ?? (() => false));
  const checks = rules.map((rule) => rule(program));
  return program.members.flatMap((member) =>
    checks.flatMap((check) => [...check(member)].map((finding) => ({ ...finding, index: member.index }))),
  );
}
