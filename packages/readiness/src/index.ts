export { expectsReady } from "./conventions";
export { compileJsonPath } from "./json-path";
export { podOwners } from "./owners";
export { findProblems } from "./problems";
export { stuckPods } from "./revision";
export { hasRule, judgeReadiness } from "./rules";
export { selectorMatches, type LabelSelector } from "./selector";
export type { Facts, Observed, Problem, Surroundings, Verdict } from "./types";
export { compileWait } from "./wait";
