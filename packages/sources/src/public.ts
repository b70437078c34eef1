// The part of sources that users see.
export { ClusterApplication } from "./application";
export type { ApplicationCondition, ClusterApplicationArgs } from "./application/args";
export { dataFromFiles, type DataFromFilesArgs } from "./data-from-files";
export * as helm from "./helm";
export * as kustomize from "./kustomize";
export * as yaml from "./yaml";
