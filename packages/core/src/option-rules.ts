import type { Fields } from "@keelson/data";
import { KeelsonError, unsupported } from "./errors";
import { outputExpression, isThenable } from "./evaluation";
import type { AnyOptions, ComponentResourceOptions, CustomResourceOptions } from "./options";
import { derive } from "./output";

interface Rule {
  type?: "boolean" | "string" | "number" | "list";
  /**
   * Where the option is inherited from: any parent, or only the nearest component or source. What a Deployment is
   * waited for, or that a Namespace may be adopted, says nothing about an object that merely has it as its parent.
   */
  from?: "parent" | "group";
  /** True if the option means nothing on a component. */
  objectOnly?: true;
}

const RULES: Record<keyof AnyOptions, Rule> = {
  parent: {},
  dependsOn: {},
  protect: { type: "boolean", from: "parent" },
  retainOnDelete: { type: "boolean", from: "parent" },
  deletedWith: { from: "parent" },
  ignoreChanges: { type: "list", objectOnly: true },
  replaceOnChanges: { type: "list", objectOnly: true },
  aliases: { type: "list" },
  customTimeouts: { from: "group" },
  transformations: { type: "list" },
  transforms: { type: "list" },
  provider: { from: "parent" },
  providers: {},
  version: { type: "string" },
  pluginDownloadURL: { type: "string" },
  autoName: { type: "boolean", from: "parent" },
  fieldManager: { type: "string", from: "group" },
  forceConflicts: { type: "boolean", from: "group" },
  adopt: { type: "boolean", from: "group" },
  skipAwait: { type: "boolean", from: "group" },
  rerun: { type: "boolean", from: "group" },
  allowCiphertext: { type: "boolean", from: "group" },
  propagationPolicy: { type: "string", from: "group" },
  gracePeriodSeconds: { type: "number", from: "group" },
  waitUntil: { from: "group" },
  deleteBeforeReplace: { type: "boolean", from: "group" },
  additionalSecretOutputs: { type: "list", objectOnly: true },
  import: { type: "string", objectOnly: true },
  id: { objectOnly: true },
};

const INHERITED = Object.entries(RULES).flatMap(([name, { from }]) =>
  from ? [{ name: name as keyof AnyOptions, from }] : [],
);

const PULUMI_ONLY: Record<string, string> = {
  urn: "Read an existing object with the class's static get().",
  hooks: "Order work with dependsOn, or act on the events of the Stack class.",
  hideDiffs: "Mask the fields with additionalSecretOutputs.",
  replaceWith: "Use replaceOnChanges or --replace.",
  replacementTrigger: "Put the trigger in an annotation, and name that in replaceOnChanges.",
  envVarMappings: "Give the Provider its kubeconfig.",
};

/**
 * Refuses unknown or ill-typed options. Programs often run without type checking, and a misspelt `protect` must not
 * pass.
 */
export function checkOptions(options: AnyOptions): void {
  if (typeof options !== "object" || Array.isArray(options) || outputExpression(options) || isThenable(options)) {
    throw new KeelsonError("The options must be a plain object.");
  }
  for (const [name, value] of Object.entries(options)) {
    if (value == null) continue;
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
    value != null && RULES[name as keyof AnyOptions].objectOnly ? [name] : [],
  );
}

/** A resource's own options, completed from those in force for its parent and for the group around it. */
export function inherit(own: AnyOptions, above: Record<"parent" | "group", AnyOptions | undefined>): AnyOptions {
  const options: Fields = {};
  for (const [name, value] of Object.entries(own)) if (value != null) options[name] = value;
  // There is one kind of provider, so its key in the record doesn't matter.
  if (own.providers) options.provider ??= providersIn(own.providers).at(-1);
  if (!above.parent) return options;
  for (const { name, from } of INHERITED) if (above[from]?.[name] !== undefined) options[name] ??= above[from][name];
  return options;
}

function providersIn(providers: NonNullable<AnyOptions["providers"]>): unknown[] {
  const single = Symbol.for("keelson.resource") in Object(providers) || outputExpression(providers);
  if (single) throw new KeelsonError("The option providers takes a list or a record: write providers: [provider].");
  const leadsNowhere = (one: object): boolean =>
    /^pulumi:providers:(random|tls)$/.test(
      (one as Record<symbol, { type?: string }>)[Symbol.for("keelson.resource")]?.type ?? "",
    );
  return Object.values(providers).filter((one) => one && !leadsNowhere(one));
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
  // Either option names the one provider, so the second set's choice must displace both of the first's.
  if (b?.provider || Object.keys(b?.providers ?? {}).length > 0) {
    delete merged.provider;
    delete merged.providers;
  }
  for (const [name, value] of Object.entries(b ?? {})) {
    const both = [merged[name], value];
    if (value === undefined) continue;
    if (merged[name] === undefined) merged[name] = value;
    else if (name === "dependsOn" && both.some((part) => outputExpression(part) || isThenable(part))) {
      merged[name] = derive(both, (parts) => (parts as unknown[]).flat());
    } else merged[name] = name === "dependsOn" || both.every(Array.isArray) ? both.flat() : value;
  }
  return merged;
}
