import { shortType } from "@keelson/core";
import { HOME } from "../../model/identity";
import type { NodeBody } from "../../model/nodes";
import type { Draft, DraftReader } from "../../pipeline/resolve/draft";
import type { Role } from "../../pipeline/role";
import { executeValue } from "./apply";
import { type ValueEntry, certificateValidity, valueData, valueEntrySchema } from "./entry";
import { planValue, planValueRemoval } from "./plan";

/** A value that has been renamed keeps its key, which a new value may then ask for. */
function findKey(draft: Draft, { recorded, context }: DraftReader): string {
  // A killed run may have recorded a value that it never made.
  const earlier = recorded.find(draft, (entry) => valueData(entry) !== undefined) ?? recorded.find(draft);
  if (earlier) return earlier.key;
  let key = `value:${draft.urn}`;
  while (context.inventory?.entries.has(key)) key += "'";
  return key;
}

/** Something that is made once, such as a password or a key, and from then on kept with the stack's state. */
export const valueRole: Role<ValueEntry> = {
  location: "state",
  entrySchema: valueEntrySchema,
  resolve(draft, _inputs, resolver) {
    const { type, name } = draft.declaration;
    return {
      identity: { cluster: HOME, apiVersion: "keelson/v1", kind: shortType(type), name },
      key: findKey(draft, resolver),
    };
  },
  validity: certificateValidity,
  storedProperties: (entry) => entry?.data?.state,
  plan: planValue,
  apply: executeValue,
  planRemoval: (entry, _connection, planning) => planValueRemoval(entry, planning),
  // The maker is code, and can't be stored.
  revision: { body: () => ({ role: "value" }) as NodeBody },
};
