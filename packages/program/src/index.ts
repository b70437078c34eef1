export type { StackProgram } from "./embedded";
/** @internal */
export { announceEmbedding, runProgram } from "./embedded";
/** @internal */
export { callSites, checkConfigIsOwn, checkNothingOutside, watchModuleScope, watchedSettings } from "./module-scope";
export type { LoadedProgram } from "./loaded-program";
export type { RunArgs } from "./handoff";
/** @internal */
export { handoff, programRecord } from "./handoff";
/** @internal */
export { preloadCompiler, resolveImports } from "./modules/compiled";
/** @internal */
export { type ModuleRegistry, importedPackages, isOutdated, moduleDigests } from "./modules/registry";
/** @internal */
export { type ModuleAliases, nearestModule, redirectRequires } from "./module-aliases";
/** @internal */
export { entryPoint, importModule, loadProgram } from "./loader";
/** @internal */
export { findProjectNames, packageAround } from "./project-name";
/** @internal */
export { findPulumiFile, findPulumiRoot, readPulumiFiles } from "./pulumi-files";
/** @internal */
export {
  checkConfigFlags,
  closestKey,
  configVariables,
  parseConfigFlags,
  programSettings,
  unreadFlagWarnings,
} from "./settings";
/** @internal */
export {
  type StackFile,
  describeUnlisted,
  isDeployedTo,
  listNamedStacks,
  readSharedSections,
  readStackFile,
} from "./stack-file";
/** @internal */
export { Encrypted, isAgeText } from "./stack-file/encrypted";
/** @internal */
export { listSettingsFiles } from "./stack-file/find";
/** @internal */
export { parseSettings, revealed } from "./stack-file/parse";
/** @internal */
export { type Section, isPattern, matchesStack } from "./stack-file/sections";
/** @internal */
export { defaultKeyFile, findKeys } from "./age/keys";
/** @internal */
export { decryptNow } from "./age/decrypt-now";
/** @internal */
export const loadCipher = (): Promise<typeof import("./age/cipher")> => import("./age/cipher");
/** @internal */
export { findLockFile, recordLockFile } from "./remote";
/** @internal */
export type { LockChange } from "./remote/recorder";
/** @internal */
export { findCiRun } from "./provenance/ci";
/** @internal */
export {
  type Checkout,
  describeOtherCheckout,
  git,
  isOlderThan,
  readCheckout,
  shareGitAnswers,
} from "./provenance/git";
/** @internal */
export { programCheckout, programFolder } from "./provenance/program-checkout";
export type { Exemption } from "./policy-settings";
/** @internal */
export { type PolicyListing, policiesFromEnvironment, readExemptions } from "./policy-settings";
export { attempt, cacheRoot, privateCache, readCacheFile, writeCacheFile } from "./cache-folder";
export type { Reconcile } from "./reconcile";
/** @internal */
export { RECONCILE, SHARD_NAME } from "./reconcile-schema";
