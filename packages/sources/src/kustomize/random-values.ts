import type { Regenerated } from "@keelson/core";
import { wordsOf } from "../helm/leaves";
import { markRegenerated, randomLeaves } from "../helm/regenerated";
import type { ManifestObject } from "../reader/manifests";
import type { Draft } from "../source/children";

/**
 * Marks what a second build has given otherwise. Kustomize runs helm itself, so no random value can be kept, and one
 * that a Secret holds counts as lost, there and wherever else it stands.
 */
export function markRandomValues(
  drafts: readonly Draft[],
  second: readonly { object: ManifestObject }[],
): (Draft & { random?: Regenerated })[] {
  const file = drafts[0]?.file ?? "";
  const marked = markRegenerated(
    drafts,
    second.map(({ object }) => ({ object, file })),
  );
  const isSecretData = ({ object }: Draft, key: string): boolean =>
    object.kind === "Secret" && key.startsWith("/data/");
  const secretWords = new Set(
    marked
      .flatMap((entry) =>
        randomLeaves(entry).flatMap(([key, { value }]) => (isSecretData(entry, key) ? wordsOf(value) : [])),
      )
      .filter((word) => word.length >= 12),
  );
  return marked.map(({ regenerated: paths, ...draft }, index) => {
    if (!paths) return draft;
    const lost = randomLeaves({ ...draft, regenerated: paths })
      .filter(([key, { value }]) => isSecretData(draft, key) || wordsOf(value).some((word) => secretWords.has(word)))
      .map(([, { path }]) => path);
    return { ...draft, random: { paths, lost, file, id: `${file}#${index}`, inputs: "" } };
  });
}
