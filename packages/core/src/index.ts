export * from "./public";
export type * from "./bodies";
export { configVariable } from "./config";
export { declarationOf, isGroup, lineageOf, runTransforms, shortType } from "./declare";
export { messageOf, unsupported } from "./errors";
export { type Evaluated, type Scope, evaluate } from "./evaluation";
export * from "./graph";
export { ObjectResource, defineFields, hasType, typeTokenOf } from "./object-resource";
/** @internal */
export type { ObjectInternals } from "./object-resource";
export type { AnyOptions } from "./options";
export { derive } from "./output";
export * from "./plain-data";
export { afterExpansion, fieldOf } from "./resource";
/** @internal */
export { Action, type Internals } from "./resource";
export * from "./secrecy";
export * from "./server-metadata";
export * from "./source-location";
export { snapshot } from "./snapshot";
export { qualifiedTypeIn } from "./urn";
export { UNKNOWN, containsUnknown, isUnknown, knownProperty, opened } from "./unknown";
