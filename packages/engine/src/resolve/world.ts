import type { Report } from "../run/report";
import type { Session } from "../run/session";
import type { Inventory } from "../state/inventory";

/** What a program is resolved against. Offline there is no session and no inventory. */
export interface World {
  name: string;
  stack: string;
  report: Report;
  /** For objects that name no namespace. */
  namespace: string;
  session?: Session | undefined;
  inventory?: Inventory | undefined;
  kubeVersion?: string | undefined;
}
