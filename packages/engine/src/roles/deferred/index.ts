import type { DeferredBody } from "@keelson/core";
import { noAction } from "../../model/actions";
import type { Role } from "../../pipeline/role";
import { expand } from "./expansion";

/** A component whose children are known only once it is resolved: a file, or a chart. */
export const deferredRole: Role = {
  async resolve(draft, _inputs, resolver) {
    await expand(draft, draft.body as DeferredBody, resolver);
    return {};
  },
  plan: (node) => noAction(node),
};
