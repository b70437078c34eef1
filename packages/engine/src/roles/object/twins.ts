import { sameData } from "@keelson/core";
import { bundledCrd, settleBundled } from "../../features/bundled-crds/twins";
import { buildManifest } from "../../manifests/manifest";
import type { Draft } from "../../pipeline/resolve/draft";
import { type Twins, clash, refuseTwin } from "../../pipeline/resolve/twins";
import type { Report } from "../../session/report";

/** Under `upsertExistingObjects`, a resource may repeat an object of the program. */
function repeats(draft: Draft, first: Draft): boolean {
  const manifest = ({ identity, inputs }: Draft): unknown => identity && buildManifest({ identity }, inputs.value);
  return draft.placement.adopt === true && draft.body.role === "object" && sameData(manifest(draft), manifest(first));
}

/** One object has one owner. Shared declarations give way to an ordinary one, and otherwise to the first. */
export function settleOwner([earliest, ...others]: Twins, report: Report): void {
  const all = [earliest, ...others];
  if (all.every(bundledCrd)) return settleBundled(all);
  const isShared = ({ body }: Draft): boolean => body.role === "object" && Boolean(body.shared || body.crdsOf);
  const first = all.find((draft) => !isShared(draft)) ?? earliest;
  const options = first.resolved?.options;
  if (options && isShared(first) && all.some(({ resolved }) => resolved?.options.deletion.retainOnDelete))
    first.amend({ options: { ...options, deletion: { ...options.deletion, retainOnDelete: true } } });
  for (const draft of all) {
    if (draft === first) continue;
    if (draft.body.role !== first.body.role)
      clash(draft, `It is declared both present and absent: see ${report.describe(first)}.`, "Remove one of the two.");
    else if (isShared(draft) || draft.body.role === "absent" || repeats(draft, first)) draft.mergedInto = first;
    else refuseTwin(draft, first, report);
  }
}
