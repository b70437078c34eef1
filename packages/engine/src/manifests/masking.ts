import {
  type Fields,
  SECRET_MARK,
  type SecretPath,
  UNKNOWN_MARK,
  isUnknown,
  mapFields,
  mapLeaves,
  replaceSecrets,
  sameData,
  secretsOfMember,
  someLeaf,
} from "@keelson/core";
import type { ObjectWrite } from "../model/actions";
import type { Properties } from "../model/nodes";

/** A value as a result may show it: `[secret]` for each secret, and `[unknown]` for what the server has yet to assign. */
export function masked(
  value: unknown,
  secrets: readonly SecretPath[],
  { showSecrets }: { showSecrets: boolean },
  { byLeaf = false } = {},
): unknown {
  const hide = (secret: unknown): unknown => (byLeaf ? mapLeaves(secret, () => SECRET_MARK) : SECRET_MARK);
  const hidden = showSecrets ? value : replaceSecrets(value, secrets, hide);
  return someLeaf(hidden, isUnknown) ? mapLeaves(hidden, (leaf) => (isUnknown(leaf) ? UNKNOWN_MARK : leaf)) : hidden;
}

export function shownOutputs({ value, secrets }: Properties, report: { showSecrets: boolean }): Fields {
  return mapFields(value, (output, key) => masked(output, secretsOfMember(secrets, key, undefined), report));
}

/** The secret parts of both the live object and the desired one. */
export function secretsToMask({ previous, secrets }: ObjectWrite): readonly SecretPath[] {
  const earlier = (previous?.secrets ?? []).filter((path) => !secrets.some((other) => sameData(path, other)));
  return earlier.length > 0 ? [...secrets, ...earlier] : secrets;
}
