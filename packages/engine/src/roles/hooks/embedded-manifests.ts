import type { KubeObject } from "@keelson/cluster";
import { kindFacts } from "@keelson/schema";
import { creationPatch } from "../../manifests/diff";
import type { Entry } from "../../model/entry";
import { DiagnosticError, DiagnosticErrors, Skipped } from "../../model/errors";
import type { Op, Step } from "../../model/events";
import { type Identity, formatTitle, identityKey, isBuiltIn } from "../../model/identity";
import { type KeyedNode, NotYet, type Properties } from "../../model/nodes";
import { makeStep } from "../../model/steps";
import { type PlanContext, awaitsChanges } from "../../pipeline/plan/context";
import { NO_NODE } from "../../pipeline/resolve/revision-program";
import { answered } from "../../refusals/answers";
import { isMissingNamespace, isRefusedFor } from "../../refusals/reasons";
import type { ClusterConnection } from "../../session/connection";
import type { Report } from "../../session/report";
import { isStateNamespace } from "../object/plan/creation";
import { type PlannedObject, definitionChanges, toPlannedObject } from "../object/plan/desired";
import { dryRunOptions, isInconclusive } from "../object/plan/dry-run";
import { servedAddress } from "../object/requests/managed-object";
import { checkAgainstSchema, explainRefusal, notServed } from "../object/requests/refusals";

/** A resource that holds manifests of its own: a phase of hooks, or an on-delete action. */
export interface ManifestHolder {
  source: KeyedNode | Entry;
  connection: ClusterConnection;
  /** The namespace of manifests that name none. */
  namespace: string;
  /** Whether Helm installed the release, and so may have left objects of its hooks. */
  adopted?: boolean | undefined;
  planning: PlanContext;
}

async function identify({ connection, namespace }: ManifestHolder, manifest: KubeObject): Promise<Identity> {
  const { apiVersion, kind, metadata } = manifest;
  const { name } = metadata;
  if (typeof name !== "string" || !name)
    throw new DiagnosticError(
      "invalid",
      `One of its objects, a ${kind}, has no metadata.name that is known when the stack is planned.`,
    );
  const namespaced =
    kindFacts(apiVersion, kind)?.namespaced ?? (await connection.findResource(manifest))?.namespaced ?? true;
  return {
    cluster: connection.id,
    apiVersion,
    kind,
    name,
    namespace: namespaced ? metadata.namespace || namespace : undefined,
  };
}

/**
 * Makes an object to plan from a manifest that a hook or an on-delete action holds. The object has no entry in the
 * inventory.
 */
export async function embeddedObject(holder: ManifestHolder, inputs: Properties): Promise<PlannedObject> {
  const { source, connection, planning } = holder;
  const identity = await identify(holder, inputs.value as KubeObject);
  const node: KeyedNode = {
    status: "resolved",
    id: NO_NODE,
    urn: source.urn,
    title: formatTitle(identity),
    body: { role: "object", apiVersion: identity.apiVersion, kind: identity.kind, mayRepeat: true },
    component: source.component,
    aliases: [],
    needs: "needs" in source ? source.needs : [],
    identity,
    inputs,
    options: { deletion: {} },
    connectionKey: connection.key,
    key: `embedded:${identityKey(identity)}`,
  };
  planning.session.report.redactor.addSecrets(inputs);
  return toPlannedObject(node, planning, inputs);
}

export function embeddedStep(
  op: Op,
  managed: PlannedObject,
  details: Partial<Step>,
  manifest = managed.manifest,
): Step {
  return makeStep(op, managed.node, {
    patch: creationPatch(manifest, managed.secrets, managed.session.report),
    ...details,
  });
}

/** For `catch`: names the object in an error, which is reported under its holder. */
export function rethrowAbout(title: string, report: Report): (error: unknown) => never {
  return (error) => {
    if (error instanceof NotYet || error instanceof Skipped) throw error;
    throw new DiagnosticErrors(
      report.issues(error).map((issue) => ({ ...issue, path: undefined, message: `${title}: ${issue.message}` })),
    );
  };
}

/**
 * Throws if a manifest is invalid, and resolves to whether the server itself could say so. It is tried as a creation,
 * which the server validates before it looks for an object of the same name.
 * @param early something may yet bring what it needs, such as its namespace, its kind or its service account
 */
export async function validateEmbedded(managed: PlannedObject, { early }: { early: boolean }): Promise<boolean> {
  const { connection, identity, manifest, planning, node } = managed;
  const address = await servedAddress(managed);
  const newKind = await definitionChanges(managed);
  if (!address && !newKind && (isBuiltIn(identity) || !(early || (await awaitsChanges(planning, node)))))
    throw await notServed(managed);
  if (address && managed.digest !== undefined) {
    try {
      await planning.session.limit(() =>
        connection.cluster.create(address, manifest, { ...dryRunOptions(managed), strict: true }),
      );
      return true;
    } catch (error) {
      if (answered(error, 409)) return true;
      // The hook's predecessor, which goes first, may hold the very port or quota that the hook asks for.
      const crowded = answered(error, 403, 422) && isRefusedFor(error, "allocated", "quota-exceeded");
      const premature =
        (early && answered(error, 403, 404)) || (isMissingNamespace(error) && isStateNamespace(managed));
      if (!crowded && !premature && !(await isInconclusive(managed, error)))
        throw await explainRefusal(managed, manifest, error);
    }
  }
  await checkAgainstSchema(managed);
  return false;
}
