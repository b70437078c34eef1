import { type Redactor, secretsOfMember } from "@keelson/core";
import { noteCallbackNames } from "./callback-secrets";
import type { Draft } from "./draft";

/** Tells the redactor which parts of an object's name are made from a secret, and which are free to be shown. */
export function noteNames(draft: Draft, redactor: Redactor): void {
  const { identity, inputs, traits, secretTexts } = draft;
  noteCallbackNames(draft, redactor);
  if (!identity) return;
  for (const field of ["name", "namespace"] as const) {
    const name = identity[field];
    if (inputs.secrets.length === 0) {
      redactor.addPublicName(name);
      continue;
    }
    const path = traits.nameArgument ? [traits.nameArgument] : ["metadata", field];
    const covered =
      path.reduce((secrets, step) => secretsOfMember(secrets, step, undefined), inputs.secrets).length > 0;
    // A chart's names are marked secret for merely containing one of its values, and all `metadata` may be one Output.
    const exact = secretTexts.length === 0 && inputs.secrets.some((secret) => secret.join() === path.join());
    const roots = name && covered ? redactor.rootsIn(name, { byChance: !exact }) : [];
    const parts = roots.length === 0 && exact && name && (!traits.nameArgument || field === "name") ? [name] : roots;
    for (const part of parts) redactor.addSecretName(part);
    if (parts.length === 0) redactor.addPublicName(name);
  }
}
