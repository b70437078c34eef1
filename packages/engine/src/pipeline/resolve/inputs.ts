import {
  type Declaration,
  type Evaluated,
  type Redactor,
  type Scope,
  type SecretPath,
  evaluate,
  isPartial,
  isRecord,
  knownProperty,
  replaceSecrets,
  secretEncodings,
  secretTexts,
  secretsOfMember,
  someLeaf,
  toSecretPath,
} from "@keelson/core";
import { parseSecretPath } from "../../manifests/field-paths";
import { formatId } from "../../model/identity";
import { NO_PROPERTIES, type Properties, type Strength } from "../../model/nodes";
import { callbackSecretPaths } from "./callback-secrets";
import type { Draft } from "./draft";

/** Where an evaluation finds the resources that it reads. */
export interface ValueSource {
  draftFor(declaration: Declaration): Draft;
  state(target: Draft, until: Strength): Promise<Properties>;
  /** Called for each field that the server has yet to complete. */
  onIncomplete?(target: Draft, until: Strength): void;
}

export function createScope(source: ValueSource, redactor: Redactor): Scope {
  return {
    async read(declaration, field): Promise<Evaluated> {
      const target = source.draftFor(declaration);
      if (field === "urn") return { value: target.urn, secrets: [] };
      const until = field === "status" ? "ready" : "exists";
      const state = await source.state(target, until);
      if (field === "id" && target.traits.location !== "state")
        return { value: target.identity ? formatId(target.identity) : declaration.name, secrets: [] };
      const value = knownProperty(state.value, field);
      const secrets = secretsOfMember(state.secrets, field, value);
      if (secrets.some((path) => path.length === 0)) redactor.add(value);
      if (source.onIncomplete && isPartial(value)) source.onIncomplete(target, until);
      return { value, secrets };
    },
    expanded: () => Promise.resolve(true),
    noteSecret: (value) => redactor.addRoot(value),
  };
}

/** The strings that contain one of these texts. */
export function pathsContaining(root: unknown, texts: readonly string[]): SecretPath[] {
  const paths: SecretPath[] = [];
  const visit = (value: unknown, path: (string | number)[]): void => {
    if (Array.isArray(value)) value.forEach((item, index) => visit(item, [...path, index]));
    else if (isRecord(value)) for (const key of Object.keys(value)) visit(value[key], [...path, key]);
    else if (typeof value !== "symbol" && texts.some((text) => String(value).includes(text)))
      paths.push(toSecretPath(root, path));
  };
  visit(root, []);
  return paths;
}

const mayBeLazy = (leaf: unknown): boolean => (typeof leaf === "object" && leaf !== null) || typeof leaf === "function";

/** Tells the redactor of the secrets among a resource's arguments. */
function withSecrets(draft: Draft, { value, secrets }: Properties, redactor: Redactor): Properties {
  const { declaration, secretTexts } = draft;
  const texts = secretTexts.concat(declaration.graph.decryptedTexts);
  const more = callbackSecretPaths(draft, value, redactor).concat(texts.length ? pathsContaining(value, texts) : []);
  const inputs = { value, secrets: more.length ? [...secrets, ...more] : secrets };
  // What is derived from a secret is one too, and a server or a log may echo it.
  redactor.addSecrets({ value, secrets: inputs.secrets.concat(secretOutputPaths(declaration)) });
  draft.checkInputs?.(inputs);
  return inputs;
}

/** A resource's arguments, if there is nothing to evaluate in them. They are the declaration's own copy. */
export function plainInputs(draft: Draft, redactor: Redactor): Properties | undefined {
  const { props } = draft.declaration;
  if (draft.transformInputs || someLeaf(props, mayBeLazy)) return undefined;
  return withSecrets(draft, { value: props, secrets: NO_PROPERTIES.secrets }, redactor);
}

export async function evaluateInputs(draft: Draft, scope: Scope, redactor: Redactor): Promise<Properties> {
  const declared = (await evaluate(draft.declaration.props, scope)) as Properties;
  return withSecrets(draft, draft.transformInputs ? await draft.transformInputs(declared) : declared, redactor);
}

export function secretOutputPaths({ options }: Declaration): readonly SecretPath[] {
  return options.additionalSecretOutputs?.map(parseSecretPath) ?? NO_PROPERTIES.secrets;
}

/** Makes those strings of a resource and its descendants secret that contain a secret of this value. */
export function inheritSecrets(draft: Draft, { value, secrets }: Evaluated, redactor: Redactor): void {
  replaceSecrets(value, secrets, (secret) => {
    redactor.add(secret);
    draft.secretTexts = [...draft.secretTexts, ...secretTexts(secret).flatMap(secretEncodings)];
  });
}
