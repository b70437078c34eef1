export * from "./public";

// For the command line only.
/** @internal */
export { formatManifests, formatYaml } from "./reader/format";
/** @internal */
export { readManifests } from "./read-manifests";
/** @internal */
export { parseManifests, type Manifest, type ManifestObject } from "./reader/manifests";
/** @internal */
export { decode } from "./reader/decode";
/** @internal */
export { parseDocuments } from "./reader/documents";
/** @internal */
export { helmFormats } from "./helm/formats";
/** @internal */
export { asSopsFile } from "./sops/detection";
/** @internal */
export { decryptSync } from "./sops/program";
/** @internal */
export { mapEncrypted, withoutMetadata } from "./sops/values";
/** @internal */
export { findProgram, runProgram } from "./source/programs";
