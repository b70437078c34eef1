import type { FlagName, StackFlags } from "../../flags";

export type UiFlags = StackFlags & { port?: number; open: boolean };

export const OF_CLUSTER: FlagName[] = ["kubeconfig", "context", "sandbox", "stateNamespace"];
export const OF_PROGRAM = ["name", "stack", "config", "namespace", "policy", "programTimeout"] satisfies FlagName[];
