import { type Fields, type ValueMaker, getField, sameData } from "@keelson/core";
import { parsePattern } from "../../manifests/field-paths";
import { without } from "../../manifests/manifest";
import type { Digest } from "../../model/digest";
import { DiagnosticError } from "../../model/errors";
import type { Properties, ResolvedNode } from "../../model/nodes";
import type { StoredValue, ValueData } from "./entry";

/** The settings that a value's arguments ask for. What `ignoreChanges` names is as it was. */
export function wantedSettings(
  maker: ValueMaker,
  { options }: ResolvedNode,
  args: Fields,
  kept: StoredValue | undefined,
): Fields {
  const settings = maker.settings(without(args, ["import"]));
  const ignored = (options.ignoreChanges ?? []).map((text) => parsePattern(text)[0]);
  for (const name of new Set([...Object.keys(settings), ...Object.keys(kept?.settings ?? {})]))
    if (kept && ignored.some((step) => step === name || typeof step === "symbol"))
      settings[name] = getField(kept.settings, name);
  return Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== undefined));
}

export function changedSettings(before: Fields, after: Fields, ignored: readonly string[] = []): string[] {
  return Object.keys({ ...before, ...after }).filter(
    (name) => !ignored.includes(name) && !sameData(getField(before, name), getField(after, name)),
  );
}

/** What Outputs see of a value. */
export function valueProperties(maker: ValueMaker, node: ResolvedNode, inputs: Properties, fields: Fields): Properties {
  return {
    value: fields,
    secrets: [...maker.secretFields.map((name) => [name]), ...inputs.secrets, ...(node.secretOutputs ?? [])],
  };
}

/** The text of the option `import`, unless the stack has taken that one already. */
export function textToImport(args: Fields, stored: ValueData | undefined, digest: Digest): string | undefined {
  const text = args.import ?? undefined;
  if (text === undefined || (typeof text === "string" && text))
    return text !== undefined && stored?.imported !== digest(text) ? text : undefined;
  throw new DiagnosticError(
    "invalid-option",
    "The option import must be the existing value, as a text that is not empty.",
  );
}
