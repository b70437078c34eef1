import { containsUnknown, errorMessage, getField } from "@keelson/core";
import { formatYaml } from "@keelson/sources";
import * as v from "valibot";
import { buildManifest } from "../../manifests/manifest";
import { objectProperties, objectSecretPaths, unknownProperties } from "../../manifests/properties";
import { type Action, type Removal, dropEntry } from "../../model/actions";
import type { EntryWith } from "../../model/entry";
import { DiagnosticError } from "../../model/errors";
import type { KeyedNode, Properties } from "../../model/nodes";
import { makeStep } from "../../model/steps";
import type { ApplyContext, Outcome } from "../../pipeline/apply/context";
import { type PlanContext, entryFor } from "../../pipeline/plan/context";
import type { Role } from "../../pipeline/role";
import type { ClusterConnection } from "../../session/connection";
import type { Session } from "../../session/session";
import { manifestProperties } from "../object/naming";

const entrySchema = v.object({ data: v.object({ path: v.string() }) });

type FileEntry = EntryWith<typeof entrySchema>;

interface FileAction extends Action<FileEntry> {
  readonly node: KeyedNode;
  readonly entry: FileEntry;
}

/** Reads a file. Resolves to undefined if there is none. */
function readRendered(path: string, { driver }: Session): Promise<string | undefined> {
  return driver.readFile(path).catch((error: unknown) => {
    if (getField(error, "code") === "ENOENT") return undefined;
    throw new DiagnosticError("invalid", `${path} can't be read: ${errorMessage(error)}`);
  });
}

/** The file's text, unless a part is unknown, and the object as Outputs see it. */
export function renderFile(node: KeyedNode, inputs: Properties): { text: string | undefined; properties: Properties } {
  const manifest = buildManifest(node, inputs.value);
  return {
    text: containsUnknown(manifest) ? undefined : formatYaml(manifest),
    properties: objectProperties(manifest, objectSecretPaths(node, inputs)),
  };
}

async function plan(node: KeyedNode & { body: { path: string } }, planning: PlanContext): Promise<FileAction> {
  const { path } = node.body;
  const inputs = await planning.inputs(node);
  const { text, properties } = renderFile(node, inputs);
  const present = await readRendered(path, planning.session);
  const op = present === undefined ? "create" : present === text ? "same" : "update";
  const steps = [makeStep(op, node, { note: `the file ${path}` })];
  const entry = entryFor<FileEntry>(planning, node, { data: { path } });
  return { type: "write-file", node, steps, isLocal: true, entry, properties, inputs: inputs.value, basis: present };
}

async function apply({ node, entry: { data } }: FileAction, work: ApplyContext): Promise<Outcome<FileEntry>> {
  const inputs = await work.inputs();
  const { text, properties } = renderFile(node, inputs);
  if (text === undefined)
    throw new DiagnosticError("left-out", "One of its values comes from a resource that this run leaves out.");
  if (text !== (await readRendered(data.path, work.session)))
    await work.session.driver.writeFile(data.path, text, properties.secrets.length > 0 ? 0o600 : 0o666);
  return { properties, entry: { declared: work.digest(text) }, record: inputs };
}

async function planRemoval(
  entry: FileEntry,
  _connection: ClusterConnection,
  { inventory, session }: PlanContext,
): Promise<Removal<FileEntry>> {
  const { path } = entry.data;
  const present = entry.deletion.retainOnDelete ? undefined : await readRendered(path, session);
  if (present === undefined) return dropEntry(entry);
  if (inventory.digestFor(entry.key)(present) === entry.declared)
    return {
      type: "remove-file",
      entry,
      isLocal: true,
      steps: [makeStep("delete", entry, { note: `the file ${path}` })],
    };
  session.report.warn("not-owned", undefined, `${path} is not what the stack has written, so it is not deleted.`);
  return dropEntry(entry);
}

/** An object that its provider writes to a file, and not to a cluster. */
export const fileRole: Role<FileEntry> = {
  arguments: "manifest",
  entrySchema,
  key: ({ body }) => `file:${(body as { path: string }).path}`,
  declaredProperties: manifestProperties,
  storedProperties: unknownProperties,
  plan,
  apply,
  planRemoval,
  remove: ({ entry }, _connection, { session }) => session.driver.removeFile(entry.data.path),
};
