import { ApiError, type KubeObject } from "@keelson/cluster";
import { type Path, apiGroup, isUnknown } from "@keelson/core";
import { type Finding, validateObject } from "@keelson/schema";
import { DiagnosticError, DiagnosticErrors } from "../../../model/errors";
import { isBuiltIn } from "../../../model/identity";
import { mayRepeat } from "../../../model/nodes";
import { schemaFaultsIn, withoutEchoes } from "../../../refusals/details";
import { isMissingNamespace, isRefusedFor, isSchemaError } from "../../../refusals/reasons";
import { pathIn } from "../../../refusals/server-paths";
import type { ManagedObject } from "./managed-object";

async function schemaErrors(managed: ManagedObject, manifest: KubeObject): Promise<Finding[]> {
  const { connection, identity, session, liveObjects } = managed;
  const crd = isBuiltIn(identity) ? undefined : await liveObjects.findDefinition(connection, identity);
  const version = await connection.cluster.discovery.version();
  const findings = validateObject(manifest, {
    version,
    crds: crd ? [crd] : [],
    partial: managed.isPatch,
    mayRepeat: mayRepeat(managed.node),
    isUnknown,
  });
  // Helm 3 drops a field that it doesn't know, so published charts have some.
  const remedy = /kubernetes:helm\.sh\//.test(managed.node.urn)
    ? " If the chart's values can't mend that, do it in one of its transformations."
    : "";
  const errors = findings.filter(({ severity }) => severity === "error");
  return errors.map((finding, index) => ({
    ...finding,
    message: session.report.clean(finding.message) + (index === errors.length - 1 ? remedy : ""),
  }));
}

const invalid = (faults: readonly { message: string; path?: Path | undefined }[]): DiagnosticErrors =>
  new DiagnosticErrors(faults.map(({ message, path }) => ({ severity: "error", code: "invalid", message, path })));

export function isUnchecked({ node }: ManagedObject): boolean {
  return node.body.role === "object" && node.body.unchecked === true;
}

/** Validates a manifest against its schema, where the server can't answer yet. */
export async function checkAgainstSchema(managed: ManagedObject, manifest = managed.manifest): Promise<void> {
  const findings = isUnchecked(managed) ? [] : await schemaErrors(managed, manifest);
  if (findings.length > 0) throw invalid(findings);
}

export async function notServed(managed: ManagedObject): Promise<Error> {
  const { identity, connection } = managed;
  const other = await connection.cluster.discovery.findAnyVersion(apiGroup(identity.apiVersion), identity.kind);
  const [finding] = other ? [] : await schemaErrors(managed, managed.manifest);
  const remedy = other
    ? `Use ${other.apiVersion}.`
    : (finding?.message ?? "Check the spelling, or add its CRD to the program.");
  return new DiagnosticError(
    "not-served",
    `The cluster doesn't serve ${identity.kind} in ${identity.apiVersion}.`,
    remedy,
    ["apiVersion"],
  );
}

/** Words the server's refusal of a manifest: which field, what is wrong, and no secret. Other errors pass through. */
export async function explainRefusal(managed: ManagedObject, manifest: KubeObject, error: unknown): Promise<unknown> {
  if (!(error instanceof ApiError)) return error;
  const { report } = managed.session;
  if (isSchemaError(error)) {
    const findings = await schemaErrors(managed, manifest).catch(() => []);
    if (findings.length > 0) return invalid(findings);
    return invalid(schemaFaultsIn(error).map((fault) => ({ message: report.clean(fault) })));
  }
  const causes = error.status === 422 ? error.causes.filter(({ field }) => field && field !== "<nil>") : [];
  if (causes.length > 0) {
    return invalid(
      causes.map(({ field = "", message }) => ({
        message: report.clean(`${field}: ${withoutEchoes(message)}`),
        path: pathIn(manifest, field),
      })),
    );
  }
  if (isMissingNamespace(error)) {
    return new DiagnosticError(
      "no-namespace",
      `The namespace ${manifest.metadata.namespace} doesn't exist.`,
      `Declare it with new Namespace(…), or create it first.`,
    );
  }
  if (isRefusedFor(error, "webhook-down")) {
    const cause = error.message.replace(/^Internal error occurred: /, "");
    return new DiagnosticError(
      "webhook",
      report.clean(`A webhook that must see it doesn't answer: ${cause}`),
      "\n  Fix it, then run again.",
    );
  }
  if (error.causes.some(({ reason }) => reason === "NamespaceTerminating")) {
    return new DiagnosticError(
      "terminating",
      `The namespace ${manifest.metadata.namespace} is being deleted, and takes nothing new.`,
      `Run again once it is gone and made anew.`,
    );
  }
  return new DiagnosticError(
    isRefusedFor(error, "denied") ? "denied" : "server-refused",
    report.clean(`The server refused it: ${error.message}`),
  );
}
