/* eslint-disable @typescript-eslint/no-explicit-any -- The signatures of @pulumi/policy. */
import type { Unwrap } from "@keelson/core";

/** `advisory` warns, `mandatory` refuses, and `remediate` changes the object and then refuses what is still wrong. */
export type EnforcementLevel = "advisory" | "mandatory" | "remediate" | "disabled";

/** How much a violation matters. It is only a description. */
export type Severity = "low" | "medium" | "high" | "critical";

/**
 * A pack's config. Each key is a policy's name or `all`, and each value is a level, or settings with an optional
 * `enforcementLevel`.
 */
export type PolicyPackConfig = Record<
  string,
  EnforcementLevel | { enforcementLevel?: EnforcementLevel; [setting: string]: any }
>;

/** A policy's settings. Their defaults and `required` are honoured. */
export interface PolicyConfigSchema {
  properties: Record<string, { default?: unknown; [keyword: string]: unknown }>;
  required?: string[];
}

/** What every policy has. */
export interface Policy {
  name: string;
  description: string;
  /** @default the pack's level */
  enforcementLevel?: EnforcementLevel;
  configSchema?: PolicyConfigSchema;
  /** Advice that is shown with each violation. */
  remediationSteps?: string;
  displayName?: string;
  severity?: Severity;
  framework?: { name: string; version: string; reference: string; specification: string };
  tags?: string[];
  url?: string;
}

/** A resource class, such as `Deployment`. */
export type ResourceClass<Args = any> = new (name: string, args: Args, ...rest: any[]) => unknown;

/** A class's arguments, as plain values. */
export type PropsOf<Args> = Unwrap<NonNullable<Args>>;

/** A resource's options. */
export interface PolicyResourceOptions {
  protect: boolean;
  ignoreChanges: string[];
  deleteBeforeReplace?: boolean | undefined;
  aliases: string[];
  customTimeouts: { createSeconds: number; updateSeconds: number; deleteSeconds: number };
  additionalSecretOutputs: string[];
  parent?: string | undefined;
}

/** What a resource has for both kinds of policy. */
export interface PolicyResourceBase {
  /** The resource's type, such as `kubernetes:apps/v1:Deployment`. */
  type: string;
  /** The resource's logical name. */
  name: string;
  urn: string;
  /**
   * The resource's manifest. Reading a value that is not known yet ends the policy, which then runs again before the
   * write.
   */
  props: Record<string, any>;
  opts: PolicyResourceOptions;
  isType(resourceClass: ResourceClass): boolean;
  asType<Args>(resourceClass: ResourceClass<Args>): PropsOf<Args> | undefined;
  /** Whether the value at this path of `props` is a secret. */
  isSecret(path: readonly (string | number)[]): boolean;
}

/** What both kinds of policy can ask. */
export interface PolicyContext {
  getConfig<T extends object>(): T;
  /** Ends the policy without a verdict. */
  notApplicable(reason?: string): never;
  /** Always empty. */
  stackTags: ReadonlyMap<string, string>;
}

/** What a policy on one resource is given. */
export interface ResourceValidationArgs extends PolicyResourceBase, PolicyContext {}

/** A resource of the whole stack. */
export interface PolicyResource extends PolicyResourceBase {
  parent?: PolicyResource | undefined;
  dependencies: PolicyResource[];
  /** Always empty. */
  propertyDependencies: Record<string, PolicyResource[]>;
}

/** What a policy on the whole stack is given. */
export interface StackValidationArgs extends PolicyContext {
  resources: PolicyResource[];
}

/** Reports one violation. `where` is the URN of the resource, or the path of the field in the one that is being checked. */
export type ReportViolation = (message: string, where?: string | readonly (string | number)[]) => void;

/** Checks one resource. */
export type ResourceValidation = (
  args: ResourceValidationArgs,
  reportViolation: ReportViolation,
) => Promise<void> | void;

/** Returns the arguments to use instead, or nothing. */
export type ResourceRemediation = (
  args: ResourceValidationArgs,
) => Promise<Record<string, any> | void> | Record<string, any> | void;

/** Checks the whole stack. */
export type StackValidation = (args: StackValidationArgs, reportViolation: ReportViolation) => Promise<void> | void;

/** A policy on each resource. */
export interface ResourceValidationPolicy extends Policy {
  validateResource?: ResourceValidation | ResourceValidation[];
  remediateResource?: ResourceRemediation;
}

/** A policy on the whole stack. */
export interface StackValidationPolicy extends Policy {
  validateStack: StackValidation;
}

/** The policies of a pack. */
export type Policies = (ResourceValidationPolicy | StackValidationPolicy)[];

/** What a pack is made from. */
export interface PolicyPackArgs {
  policies: Policies;
  /** @default "advisory" */
  enforcementLevel?: EnforcementLevel;
  description?: string;
  displayName?: string;
  readme?: string;
  provider?: string;
  tags?: string[];
  repository?: string;
}
