import type { Reconcile } from "@keelson/program";
import { isSameWhenStored } from "../../model/entry";
import type { Feature, RunContext } from "../../pipeline/feature";
import type { Session } from "../../session/session";
import type { Inventory } from "../../state/inventory";

/** The name by which the server knows a stack's service account. */
export const accountName = (stateNamespace: string, { serviceAccount }: Reconcile): string =>
  `system:serviceaccount:${stateNamespace}:${serviceAccount}`;

/** Whether an `up` changes what the controller does for the stack. */
export const changesReconcile = ({ settings }: Session, { facts }: Inventory): boolean =>
  !isSameWhenStored(settings.reconcile, facts.reconcile);

/** Stores the setting `reconcile` with each `up`, and says when it changes. */
export function reconcileSetting({ session, inventory, loaded }: RunContext): Feature {
  if (!loaded || !changesReconcile(session, inventory)) return {};
  const { reconcile } = session.settings;
  const account = `${session.owner.stateNamespace}/${reconcile?.serviceAccount}`;
  session.report.say(
    "info",
    reconcile
      ? `From this up on, a controller ${reconcile.mode === "repair" ? "repairs" : "reports"} the stack's drift, as the service account ${account}.`
      : "From this up on, the controller leaves the stack alone.",
  );
  return { beforeStage: async () => inventory.setFacts({ reconcile }) };
}
