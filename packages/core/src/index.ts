export * from "@keelson/data";
export * from "./public";
export type * from "./bodies";
export * from "./ciphertext";
export { configVariable } from "./config";
export { visible, withoutControlCodes } from "./control-codes";
export {
  DECLARATION,
  callbackSecrets,
  getDeclaration,
  isGroup,
  selfAndAncestors,
  runTransforms,
  shortType,
} from "./declare";
export { errorMessage, unsupported } from "./errors";
export { type Scope, evaluate } from "./evaluation";
export { hasJsonForm, holdsFields, instanceProblem, pulumiProblem } from "./foreign";
export * from "./graph";
export { maskedErrorMessage } from "./masking/callback-errors";
export { computedTokens, sharesPiece } from "./masking/computed";
export { maskFragments } from "./masking/fragments";
export { Redactor } from "./masking/redactor";
export { SECRET_MARK, UNKNOWN_MARK, secretEncodings, secretTexts } from "./masking/spellings";
export type * from "./policies";
export { awaitProgram } from "./promises";
export { PROVIDER_SETTINGS, providerSettingNote } from "./provider";
export type * from "./remote-content";
export { watchRealPulumi } from "./real-pulumi";
export { UnusableValue } from "./unusable-value";
export { ObjectResource, defineFields, hasType, formatTypeToken } from "./object-resource";
export type { AnyOptions } from "./options";
export { derive, lazy } from "./output";
export { afterExpansion, fieldOutput } from "./resource";
/** @internal */
export { Action, type Internals } from "./resource";
export * from "./secrecy";
export * from "./server-metadata";
export * from "./source-location";
export * from "./stand-ins";
export { snapshot } from "./snapshot";
export { qualifiedTypeIn } from "./urn";
export { UNKNOWN, callOnKnownParts, containsUnknown, isPartial, knownProperty, opened } from "./unknown";
export { offlineExpansion } from "./mocks";
/** @internal */
export { withheldError } from "./stack-reference";
