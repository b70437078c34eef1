// The part of core that users see.
export * as asset from "./asset";
export { all, concat, interpolate, isSecret, jsonParse, jsonStringify, secret, unsecret } from "./combinators";
export { Config, type NumberConfigOptions, type StringConfigOptions } from "./config";
export { KeelsonError, KeelsonError as RunError } from "./errors";
export { GeneratedSecret, type GeneratedSecretArgs, type GeneratedValue } from "./generated-secret";
export { mergeOptions } from "./option-rules";
export {
  type Alias,
  type ComponentResourceOptions,
  type CustomResourceOptions,
  type CustomTimeouts,
  type ID,
  type ResourceOptions,
  type ResourceTransform,
  type ResourceTransformArgs,
  type ResourceTransformResult,
  type ResourceTransformation,
  type ResourceTransformationArgs,
  type ResourceTransformationResult,
  type URN,
  type WaitUntil,
  rootStackResource,
} from "./options";
export { Output, output } from "./output";
export type { Input, Inputs, Lifted, OutputInstance, Unwrap, UnwrappedArray, UnwrappedObject } from "./output-types";
export { Provider, type ProviderArgs, ProviderResource } from "./provider";
export { automation, dynamic } from "./pulumi-only";
export { ComponentResource, Resource } from "./resource";
export { type ReadinessRule, defineReadiness, getOrganization, getProject, getStack, log, runtime } from "./runtime";
export { StackReference, type StackReferenceArgs } from "./stack-reference";
