export * from "./public";
export { formatManifests } from "./reader/format";
export { readManifests } from "./reader/locations";
export { parseManifests, type Manifest, type ManifestObject } from "./reader/manifests";
