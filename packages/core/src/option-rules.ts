import { KeelsonError, unsupported } from "./errors";
import { expressionOf, isThenable } from "./evaluation";
import type { AnyOptions, ComponentResourceOptions, CustomResourceOptions } from "./options";
import { derive } from "./output";
import type { Fields } from "./plain-data";

interface Rule {
  type?: "boolean" | "string" | "number" | "list";
  inherited?: true;
  /** Means nothing on a component. */
  objectOnly?: true;
}

const RULES: Record<keyof AnyOptions, Rule> = {
  parent: {},
  dependsOn: {},
  protect: { type: "boolean", inherited: true },
  retainOnDelete: { type: "boolean", inherited: true },
  deletedWith: { inherited: true },
  ignoreChanges: { type: "list", objectOnly: true },
  replaceOnChanges: { type: "list", objectOnly: true },
  aliases: { type: "list" },
  customTimeouts: { inherited: true },
  transformations: { type: "list" },
  transforms: { type: "list" },
  provider: { inherited: true },
  providers: {},
  version: { type: "string" },
  fieldManager: { type: "string", inherited: true },
  forceConflicts: { type: "boolean", inherited: true },
  adopt: { type: "boolean", inherited: true },
  skipAwait: { type: "boolean", inherited: true },
  propagationPolicy: { type: "string", inherited: true },
  gracePeriodSeconds: { type: "number", inherited: true },
  waitUntil: { inherited: true },
  deleteBeforeReplace: { type: "boolean", objectOnly: true },
  additionalSecretOutputs: { type: "list", objectOnly: true },
  import: { type: "string", objectOnly: true },
};

const INHERITED = Object.entries(RULES).flatMap(([name, rule]) => (rule.inherited ? [name as keyof AnyOptions] : []));

const PULUMI_ONLY: Record<string, string> = {
  id: "Read an existing object with the class's static get(), or adopt it with the import option.",
  urn: "Read an existing object with the class's static get().",
  hooks: "Order work with dependsOn, or act on the events of the Stack class.",
  pluginDownloadURL: "There are no plugins: remove it.",
  hideDiffs: "Mask the fields with additionalSecretOutputs.",
  replaceWith: "Use replaceOnChanges or --replace.",
  replacementTrigger: "Put the trigger in an annotation, and name that in replaceOnChanges.",
  envVarMappings: "Give the Provider its kubeconfig.",
};

/** Programs are often run without type checking, and a misspelt `protect` must not pass in silence. */
export function checkOptions(options: AnyOptions): void {
  for (const [name, value] of Object.entries(options)) {
    if (value === undefined) continue;
    if (Object.hasOwn(PULUMI_ONLY, name)) throw unsupported(`The option ${name}`, PULUMI_ONLY[name]!);
    if (!Object.hasOwn(RULES, name)) {
      throw new KeelsonError(`${name} is not a resource option. The options are: ${Object.keys(RULES).join(", ")}.`);
    }
    const { type } = RULES[name as keyof AnyOptions];
    if (type && (type === "list" ? !Array.isArray(value) : typeof value !== type)) {
      throw new KeelsonError(`The option ${name} must be a plain ${type}.`);
    }
  }
}

export function objectOnlyOptions(options: AnyOptions): string[] {
  return Object.entries(options).flatMap(([name, value]) =>
    value !== undefined && RULES[name as keyof AnyOptions].objectOnly ? [name] : [],
  );
}

/** A resource's own options, completed from those in force for its parent. */
export function inherit(own: AnyOptions, parent: AnyOptions | undefined): AnyOptions {
  const options: Fields = { ...own };
  const { providers } = own;
  if (providers) options.provider ??= Array.isArray(providers) ? providers.at(-1) : providers.kubernetes;
  if (parent) for (const name of INHERITED) if (parent[name] !== undefined) options[name] ??= parent[name];
  return options;
}

/** Combines two sets of options. Lists are joined; otherwise the second set wins. */
export function mergeOptions(
  a: CustomResourceOptions | undefined,
  b: CustomResourceOptions | undefined,
): CustomResourceOptions;
export function mergeOptions(
  a: ComponentResourceOptions | undefined,
  b: ComponentResourceOptions | undefined,
): ComponentResourceOptions;
export function mergeOptions(a: AnyOptions | undefined, b: AnyOptions | undefined): AnyOptions {
  const merged: Fields = { ...a };
  for (const [name, value] of Object.entries(b ?? {})) {
    const both = [merged[name], value];
    if (value === undefined) continue;
    if (merged[name] === undefined) merged[name] = value;
    else if (name === "dependsOn" && both.some((part) => expressionOf(part) || isThenable(part))) {
      merged[name] = derive(both, (parts) => (parts as unknown[]).flat());
    } else merged[name] = name === "dependsOn" || both.every(Array.isArray) ? both.flat() : value;
  }
  return merged;
}
