import type { KubeObject } from "@keelson/cluster";
import { withLiveIgnored } from "../../manifests/ignored";
import { DiagnosticError } from "../../model/errors";
import { owningStack } from "../../model/owner";
import type { ApplyContext } from "../../pipeline/apply/context";
import { deleteObject } from "../../pipeline/apply/delete";
import { answered } from "../../refusals/answers";
import { isRefusedFor } from "../../refusals/reasons";
import type { ObjectEntry } from "../../roles/object/entry";
import type { ManagedObject } from "../../roles/object/requests/managed-object";
import { KNOWN } from "../../session/connection";
import { withFieldsOf } from "./fixed-fields";
import { copyOf, createAgain } from "./recreate";
import { type Growth, claimsToGrow, resizePatch, withSizesOf } from "./sizes";

async function growClaims(
  { connection, identity, session }: ManagedObject,
  { sizes }: Growth,
  work: ApplyContext<ObjectEntry>,
): Promise<void> {
  if (Object.keys(sizes).length === 0) return;
  const collection = { resource: KNOWN.claims, namespace: identity.namespace };
  const claims = await connection.cluster.list(collection, { signal: session.signal });
  for (const { claim, size } of claimsToGrow(claims, identity, sizes))
    await work.write((request) =>
      connection.cluster.patch({ ...collection, name: claim.metadata.name }, resizePatch(claim, size), {
        ...request,
        fieldManager: session.owner.unownedManager,
      }),
    );
}

/** Grows a StatefulSet's claims, and creates it again with its new sizes and fields while its pods run on. Resolves to the new object. */
export async function growVolumes(
  managed: ManagedObject,
  planned: KubeObject,
  growth: Growth,
  work: ApplyContext<ObjectEntry>,
): Promise<KubeObject> {
  const { connection, identity, node, manager } = managed;
  const manifest = withLiveIgnored(managed.manifest, planned, manager, node.options.ignoreChanges ?? []);
  const changed = (): DiagnosticError =>
    new DiagnosticError(
      "changed-since-plan",
      "It was changed or taken over before it could be created again.",
      "Run again.",
    );
  await growClaims(managed, growth, work);

  const live = await connection.read(identity);
  if (!live || live.metadata.uid !== planned.metadata.uid || owningStack(live) !== owningStack(planned))
    throw changed();
  const copy = copyOf(
    withFieldsOf(withSizesOf(live, manifest, Object.keys(growth.sizes)), manifest, growth.fields ?? []),
  );
  // The server answers that the name is taken only once the copy has passed validation and admission.
  await work
    .write((request) => createAgain(connection, copy, { ...request, dryRun: true }))
    .catch((error: unknown) => {
      if (!answered(error, 403) || !isRefusedFor(error, "quota-exceeded")) throw error;
    });
  await work.checkpoint({ recreating: copy });
  const target = { connectionKey: node.connectionKey, identity, live };
  const isSame = ({ metadata }: KubeObject): boolean => metadata.generation === live.metadata.generation;
  if (!(await deleteObject(work, target, { propagationPolicy: "Orphan" }, isSame, { mustWait: true }))) throw changed();
  const created = await work.write((request) => createAgain(connection, copy, request));
  await work.checkpoint({ recreating: undefined, uid: created.metadata.uid });
  // The old one may have made another in the meantime.
  await growClaims(managed, growth, work);
  return created;
}
