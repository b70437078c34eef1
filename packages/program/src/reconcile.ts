/** What the controller does for a stack. */
export interface Reconcile {
  /** `repair` puts back what has drifted, and destroys the stack once it has expired. `report` changes nothing. */
  mode: "repair" | "report";
  /** The service account, in the stack's state namespace, as which the controller reads and writes. */
  serviceAccount: string;
  /** Whether a repair also removes what people have added by hand. @default false */
  removeAdditions?: boolean | undefined;
  /** Only the controller of this shard looks after the stack. @default the controller that has no shard */
  shard?: string | undefined;
}
