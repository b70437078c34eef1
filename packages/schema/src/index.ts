export { descriptionsIn } from "./catalogue/descriptions";
export { builtInKinds, isServed, kindFacts } from "./catalogue/kinds";
export { knownMinor, knownVersions, nearestVersion, parseMinor } from "./catalogue/versions";
export { listKeys } from "./catalogue/shapes";
export { writeCrdClasses } from "./codegen/crd-folder";
export { programFor } from "./codegen/program";
export { isCrd } from "./crd";
export { SchemaError } from "./errors";
export { explain, type ExplainOptions, type ExplainedField, type Explanation } from "./explain";
export { history, type ApiVersionHistory, type History, type VersionChanges } from "./history";
export { matchKinds, namesKind, noSuchKind } from "./kind-names";
export { checkTogether } from "./together";
export type { Finding } from "./validate/finding";
export { validateObject, type ValidateOptions } from "./validate/object";
export { type Reference, findReferences, podTemplatePath } from "./references";
export { CHART_MARKER, chartModule } from "./codegen/chart-class";
export { type ImportedRelease, type NeededSetting, programForReleases } from "./codegen/helm-program";
export { RECORD_KINDS, asDeclared, isDerived } from "./codegen/live-objects";
export {
  knownMinor as knownRelease,
  knownVersions as knownReleases,
  nearestVersion as nearestRelease,
  parseMinor as parseRelease,
} from "./catalogue/versions";
export type { ReleaseChanges } from "./history";
