import { createHash } from "node:crypto";

/** Which stacks one controller looks after, and where it runs. */
export interface Scope {
  /** The namespace of the controller's Lease. */
  namespace: string;
  /** Only the stacks whose `reconcile` names this shard. @default those that name none */
  shard?: string | undefined;
  /** Only the stacks whose state is in one of these namespaces. @default all */
  watchNamespaces?: readonly string[] | undefined;
}

export const DEFAULT_NAMESPACE = "keelson-system";

/** The name under which replicas compete for one Lease. Controllers of other stacks have other names. */
export function electionName({ shard, watchNamespaces = [] }: Scope): { name: string; stack: string } {
  const places = [...new Set(watchNamespaces)].sort().join();
  const parts = [
    shard ? `shard-${shard}` : "",
    places && createHash("sha256").update(places).digest("hex").slice(0, 8),
  ];
  return { name: "controller-leader", stack: parts.filter(Boolean).join("-") || "default" };
}
