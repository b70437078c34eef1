import { getField, getPath, type Expansion, type ServedKind } from "@keelson/core";
import { parseManifestsOnce } from "../reader/cached";
import { isInCrdsFolder, type Contents, type Entry } from "./contents";
import type { Rendered } from "./output";
import { renderOffline, type RenderInput } from "./renderer";
import { flag, type Workspace } from "./workspace";

const DESCRIPTION = /^(charts\/[^/]+\/)*(Chart|values|requirements)\.yaml$/;

const crdFiles = ({ files }: Contents): Entry[] =>
  files.filter(([name]) => isInCrdsFolder(name) && /\.(ya?ml|json)$/i.test(name));

/**
 * The files in the `crds/` of a chart and of its enabled subcharts. Only helm can tell which those are, and it is asked
 * about a copy without templates, since a template may refuse to render before its CRDs are installed.
 */
export async function findCrdFiles(
  workspace: Workspace,
  input: RenderInput,
  contents: Contents,
  kubeVersion: string | undefined,
): Promise<string[]> {
  const names = crdFiles(contents).map(([name]) => name);
  if (!names.some((name) => name.startsWith("charts/"))) return names;
  const location = await workspace.writeChart([
    ...contents.files.filter(([name]) => DESCRIPTION.test(name)),
    ...names.map((name, index): Entry => [name, Buffer.from(`# crd ${index}\n`)]),
  ]);
  const flags = ["--include-crds", ...flag("kube-version", kubeVersion)];
  const printed = await renderOffline(workspace, { ...input, location }, flags);
  return [...new Set([...printed.matchAll(/^# crd (\d+)$/gm)].flatMap(([, index]) => names[Number(index)] ?? []))];
}

/** The objects in these files. Subcharts often bring the same CRD, and Helm installs the first. */
export function readCrds(
  contents: Contents,
  names: readonly string[],
  { warn, parseCache }: Pick<Expansion, "warn" | "parseCache">,
): Rendered[] {
  const files = new Map(crdFiles(contents));
  const objects = new Map<string, Rendered>();
  for (const name of names) {
    const file = `${contents.name}/${name.replace(/(-v?\d+\.[^/]*)?\.tgz\//g, "/")}`;
    for (const { object } of parseManifestsOnce(parseCache, files.get(name) ?? "", file, { allowEmpty: true, warn })) {
      const key = `${object.kind}/${object.metadata.name}`;
      if (!objects.has(key)) objects.set(key, { object, file, fromCrdsFolder: true });
    }
  }
  return [...objects.values()];
}

/** The kind in each version that a CRD serves. */
export function kindsDefinedBy({ object }: Rendered): ServedKind[] {
  const spec = (...path: string[]): unknown => getPath(object, ["spec", ...path]);
  const versions = spec("versions");
  if (object.kind !== "CustomResourceDefinition" || !Array.isArray(versions)) return [];
  return versions
    .filter((version) => getField(version, "served"))
    .map((version) => ({
      apiVersion: `${String(spec("group"))}/${String(getField(version, "name"))}`,
      kind: String(spec("names", "kind")),
      plural: String(spec("names", "plural")),
      namespaced: spec("scope") === "Namespaced",
      subresources: getPath(version, ["subresources", "scale"]) ? [{ name: "scale", kind: "Scale" }] : undefined,
    }));
}
