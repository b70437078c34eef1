import { type Redactor, SECRET_MARK, isRecord, mapFields, mapLeaves, setField, someLeaf } from "@keelson/core";
import { shallowCopy } from "../model/collections";
import type { Change, PatchOperation, Step } from "../model/events";

const holdsSecret = (value: unknown): boolean => someLeaf(value, (leaf) => leaf === SECRET_MARK);

/** Masks the keys that lead to a secret, since they may be made from one. */
export function maskKeys(value: unknown, mask: (key: string) => string): unknown {
  if (Array.isArray(value)) return value.map((item) => maskKeys(item, mask));
  if (!isRecord(value)) return value;
  const copy = {};
  for (const [key, field] of Object.entries(value))
    setField(copy, holdsSecret(field) ? mask(key) : key, maskKeys(field, mask));
  return copy;
}

/** A copy of a step that masks what a path can't cover: names and keys that are made from a secret. */
export function maskStep(step: Step, redactor: Redactor): Step {
  const mask = (text: string): string => redactor.scrubMessage(text);
  const maskOperation = (operation: PatchOperation): PatchOperation => {
    if (operation.op === "remove") return { ...operation, path: mask(operation.path) };
    if (!holdsSecret(operation.value)) return operation;
    return { ...operation, path: mask(operation.path), value: maskKeys(operation.value, mask) };
  };
  const maskChange = ({ path, ...rest }: Change): Change =>
    holdsSecret([rest.before, rest.after])
      ? { path: mask(path), ...mapFields(rest, (value) => maskKeys(value, mask)) }
      : { path, ...rest };

  const shown = shallowCopy(step);
  shown.patch = step.patch.map(maskOperation);
  for (const field of ["id", "name", "namespace", "urn"] as const) {
    if (step[field] !== undefined) shown[field] = redactor.scrubName(step[field]);
  }
  if (step.component) shown.component = step.component.map((name) => redactor.scrubName(name));
  if (step.note) shown.note = mask(step.note);
  if (step.unchecked) shown.unchecked = mask(step.unchecked);
  if (step.changes) shown.changes = step.changes.map(maskChange);
  if (step.effects) shown.effects = step.effects.map((effect) => ({ ...effect, message: mask(effect.message) }));
  // No secret path covers a name, in its own manifest or in one that refers to it.
  if (redactor.names.size > 0) {
    const scrubName = (leaf: unknown): unknown => (typeof leaf === "string" ? redactor.scrubName(leaf) : leaf);
    shown.patch = mapLeaves(shown.patch, scrubName) as Step["patch"];
    if (shown.changes) shown.changes = mapLeaves(shown.changes, scrubName) as Step["changes"];
  }
  // Someone may have pasted a secret into any field.
  const scrub = (leaf: unknown): unknown => (typeof leaf === "string" ? mask(leaf) : leaf);
  if (step.additions)
    shown.additions = step.additions.map((one) => ({
      ...one,
      path: mask(one.path),
      value: mapLeaves(one.value, scrub),
    }));
  return shown;
}
