import { type Fields, getField, isRecord } from "@keelson/core";

export const KUSTOMIZATION_NAMES = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/** A place in a kustomization that names a file, a folder or a URL. */
export interface Reference {
  /** The field of the kustomization, such as `resources`. */
  field: string;
  target: string;
  /** Makes the kustomization name something else there. */
  replace(target: string): void;
}

const PLACES = [
  ...["resources", "bases", "components", "crds", "configurations", "patchesStrategicMerge"].map(
    (field) => `${field}.*`,
  ),
  ...["generators", "transformers", "validators"].map((field) => `${field}.*`),
  ...["patches", "patchesJson6902", "replacements"].map((field) => `${field}.*.path`),
  ...["configMapGenerator", "secretGenerator"].flatMap((field) => [
    `${field}.*.files.*`,
    `${field}.*.envs.*`,
    `${field}.*.env`,
  ]),
  "patches.*",
  "openapi.path",
  "helmCharts.*.valuesFile",
  "helmCharts.*.additionalValuesFiles.*",
];
/** The places in the configuration of a built-in generator or transformer. */
const PLUGIN_PLACES = ["path", "paths.*", "files.*", "envs.*", "replacements.*.path", "targetFilePath"];

function findAt(holder: unknown, [step, ...rest]: string[], field: string): Reference[] {
  const keys = step === "*" ? (Array.isArray(holder) ? [...holder.keys()] : []) : [step!];
  return keys.flatMap((key) => {
    const value = getField(holder, key);
    if (rest.length > 0) return findAt(value, rest, field);
    // A text of several lines is a patch or a configuration itself.
    if (typeof value !== "string" || value.includes("\n")) return [];
    // A generator's file may be given as `key=path`.
    const prefix = /Generator$|^files$/.test(field) ? (/^[\w.-]+=/.exec(value)?.[0] ?? "") : "";
    const replace = (target: string): void => void ((holder as Fields)[key] = prefix + target);
    return { field, target: value.slice(prefix.length), replace };
  });
}

const findAll = (document: unknown, places: readonly string[]): Reference[] =>
  places.flatMap((place) => findAt(document, place.split("."), place.split(".")[0]!));

export const findReferences = (kustomization: unknown): Reference[] => findAll(kustomization, PLACES);

export const findPluginReferences = (configuration: unknown): Reference[] =>
  isRecord(configuration) && configuration.apiVersion === "builtin" ? findAll(configuration, PLUGIN_PLACES) : [];
