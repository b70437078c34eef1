import { noAction } from "../../model/actions";
import type { Role } from "../../pipeline/role";
import { connectProvider } from "./connect";

/** A way to a cluster, for the resources that name it. */
export const providerRole: Role = {
  location: "none",
  decidingValues: (inputs, { isOnline }) => (isOnline ? inputs : inputs.namespace),
  async resolve(draft, inputs, { context }) {
    draft.placement = await connectProvider(draft, inputs, context);
    return {};
  },
  plan: (node) => noAction(node),
};
