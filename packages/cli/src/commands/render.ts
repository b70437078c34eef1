import { plural, stringifyJson } from "@keelson/core";
import type { Flags } from "@keelson/runner";
import { formatManifests } from "@keelson/sources";
import { prepareFolder, writeFolders } from "../../../runner/src/offline/folder";
import { renderManifests } from "../../../runner/src/offline/render";
import type { OmittedSecret, Rendered } from "../../../runner/src/offline/rendered";
import type { Context } from "../context";
import { conclude, pendingField, renderProgram } from "./offline";

export function printOmitted(omitted: readonly OmittedSecret[], { terminal }: Context): void {
  const lines = omitted.map(({ title, keys }) => `\n  ${title}${keys.length > 0 ? `: ${keys.join(", ")}` : ""}`);
  if (lines.length > 0)
    terminal.err(`These Secrets are left out, and must reach the cluster in another way:${lines.join("")}`);
}

/** The manifests, as `--json` lists them. */
export const renderedFields = ({ objects, omitted }: Rendered, { omitSecrets }: Flags): object => ({
  objects,
  ...(omitSecrets && { omitted: omitted.map(({ title: _, ...one }) => one) }),
});

export async function printManifests(objects: Rendered["objects"], { terminal }: Context): Promise<void> {
  if (objects.length > 0) terminal.out((await formatManifests(objects)).replace(/\n$/, ""));
}

export async function render(context: Context, operands: string[], flags: Flags): Promise<void> {
  const { terminal } = context;
  const { out, ...resolved } = await renderProgram(context, "render", operands, flags);
  const { rendered, warnings, errors } = await renderManifests(resolved, flags);
  const ok = conclude(context, { warnings, errors });
  if (ok) printOmitted(rendered.omitted, context);
  if (ok && out) writeFolders([prepareFolder(out, rendered.files, rendered.stillBusy)]);
  if (flags.json)
    terminal.out(
      stringifyJson({ ok, ...renderedFields(rendered, flags), warnings, errors, ...pendingField(resolved) }, 2),
    );
  else if (ok && out) terminal.out(`Wrote ${plural(rendered.files.length, "file")} to ${out}.`);
  else await printManifests(rendered.objects, context);
}
