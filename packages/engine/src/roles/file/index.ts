import { readFile } from "node:fs/promises";
import { containsUnknown, errorMessage, getField } from "@keelson/core";
import { formatYaml } from "@keelson/sources";
import { buildManifest, objectProperties, objectSecretPaths } from "../../manifests/manifest";
import type { Action, Removal } from "../../model/actions";
import type { Entry } from "../../model/entry";
import { DiagnosticError } from "../../model/errors";
import type { KeyedNode, Properties } from "../../model/nodes";
import { makeStep } from "../../model/steps";
import { type PlanContext, entryFor } from "../../pipeline/plan/context";
import { dropEntry } from "../object/plan/removal";

/** Undefined if there is no such file. */
export function readRendered(path: string): Promise<string | undefined> {
  return readFile(path, "utf8").catch((error: unknown) => {
    if (getField(error, "code") === "ENOENT") return undefined;
    throw new DiagnosticError("invalid", `${path} can't be read: ${errorMessage(error)}`);
  });
}

/** The file's text, unless a part is unknown, and the object as Outputs see it. */
export function renderFile(node: KeyedNode, inputs: Properties): { text: string | undefined; state: Properties } {
  const manifest = buildManifest(node, inputs.value);
  return {
    text: containsUnknown(manifest) ? undefined : formatYaml(manifest),
    state: objectProperties(manifest, objectSecretPaths(node, inputs)),
  };
}

/** An object whose provider writes it to a file. */
export async function planFile(node: KeyedNode, path: string, planning: PlanContext): Promise<Action> {
  const inputs = await planning.inputs(node);
  const { text, state } = renderFile(node, inputs);
  const present = await readRendered(path);
  const op = present === undefined ? "create" : present === text ? "same" : "update";
  const steps = [makeStep(op, node, { note: `the file ${path}` })];
  return {
    type: "write-file",
    node,
    path,
    state,
    steps,
    entry: { ...entryFor(planning, node), data: { path } },
    inputs: inputs.value,
    basis: present,
  };
}

export async function planFileRemoval(entry: Entry, { inventory, session }: PlanContext): Promise<Removal> {
  const { path } = entry.data as { path: string };
  const present = entry.deletion.retainOnDelete ? undefined : await readRendered(path);
  if (present === undefined) return dropEntry(entry);
  if (inventory.digest(present) === entry.declared)
    return { type: "remove-file", entry, path, steps: [makeStep("delete", entry, { note: `the file ${path}` })] };
  session.report.warn("not-owned", undefined, `${path} is not what the stack has written, so it is not deleted.`);
  return dropEntry(entry);
}
