import { getPath, isRecord, type Fields, type Path } from "@keelson/core";
import { parseManifests } from "../reader/manifests";
import type { Draft } from "../source/children";

/** An object of a chart. `file` is its template, such as `web/templates/service.yaml`. */
export interface Rendered extends Draft {
  fromCrdsFolder?: boolean;
  /** The values that come out differently in each rendering. */
  regenerated?: Path[] | undefined;
  /** The members of `regenerated` whose random parts the release had before. */
  kept?: Path[] | undefined;
  /**
   * The members of `regenerated` in which a new random value replaces one in use, although the user has not asked for
   * that.
   */
  lost?: Path[] | undefined;
  /** What the template gave for each value that was copied from a deployed object, by its key in `leavesOf`. */
  pins?: Record<string, unknown> | undefined;
}

/** How Helm 4 tells a post-renderer which template an object came from. */
const fileAnnotation = "postrenderer.helm.sh/postrender-filename";

export function getAnnotation(object: Fields, name: string): string | undefined {
  const value = getPath(object, ["metadata", "annotations", name]);
  return value == null ? undefined : String(value);
}

export const isHook = ({ object }: Rendered): boolean => getAnnotation(object, "helm.sh/hook") !== undefined;

/** Gives a hook with `generateName` a fixed name. That serves as well, since a hook is made anew for each run. */
function nameHook(object: Fields): void {
  const { metadata } = object;
  if (!isRecord(metadata) || metadata.name || !metadata.generateName || !getAnnotation(object, "helm.sh/hook")) return;
  metadata.name = `${String(metadata.generateName)}hook`;
  delete metadata.generateName;
}

/** The objects in what helm printed. `label` stands for the template where the text names none. */
export function parseOutput(text: string, label: string, warn?: (message: string) => void): Rendered[] {
  const [first = "", ...rest] = text.split(/(?<=^|\n)---\n# Source: (.*)\n/);
  const parts: [string, string][] = [[label, first]];
  for (let index = 0; index < rest.length; index += 2) parts.push([rest[index] ?? label, rest[index + 1] ?? ""]);

  return parts.flatMap(([source, part]) =>
    parseManifests(part, `${source} (rendered)`, { allowEmpty: true, complete: nameHook, warn }).map(({ object }) => {
      const { annotations } = object.metadata;
      const file = annotations?.[fileAnnotation] ?? source;
      if (annotations?.[fileAnnotation]) {
        delete annotations[fileAnnotation];
        if (Object.keys(annotations).length === 0) delete object.metadata.annotations;
      }
      return { object, file };
    }),
  );
}

/**
 * Finds an object's counterpart in another rendering. Its name may be random, so its place in its template counts too.
 */
export function findCounterpart(
  entry: Rendered,
  all: readonly Rendered[],
  others: readonly Rendered[],
): Rendered | undefined {
  const { kind, metadata } = entry.object;
  const ofKind = (list: readonly Rendered[]): Rendered[] =>
    list.filter((other) => other.object.kind === kind && isHook(other) === isHook(entry));
  const inFile = (list: readonly Rendered[]): Rendered[] => ofKind(list).filter(({ file }) => file === entry.file);
  const namesakes = ofKind(others).filter(({ object }) => {
    const { name, namespace = metadata.namespace } = object.metadata;
    return name === metadata.name && namespace === (metadata.namespace ?? namespace);
  });
  return inFile(namesakes)[0] ?? namesakes[0] ?? inFile(others)[inFile(all).indexOf(entry)];
}
