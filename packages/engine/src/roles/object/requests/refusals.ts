import { ApiError, type KubeObject } from "@keelson/cluster";
import { type Path, isUnknown } from "@keelson/core";
import { type Finding, validateObject } from "@keelson/schema";
import { answered } from "../../../refusals/answers";
import { pathIn } from "../../../refusals/server-paths";
import { DiagnosticError, DiagnosticErrors } from "../../../model/errors";
import { apiGroup, isBuiltIn } from "../../../model/identity";
import type { ManagedObject } from "./managed-object";

/** The server reports an unknown field, a wrong type or a duplicate key as 500 in an apply, and as 400 in a create. */
export function isSchemaError(error: unknown): boolean {
  return (
    answered(error, 500, 400) &&
    /failed to create typed|failed to convert|cannot be handled as|strict decoding|error decoding|cannot unmarshal|illegal base64|quantities must|unable to parse quantity/.test(
      error.message,
    )
  );
}

/** Whether the server can't judge an object yet, because of something else that is missing or down. */
export function isPremature(error: unknown): error is ApiError {
  return (
    answered(error, 400, 500, 503) &&
    /failed calling webhook|does not support dry run|conversion webhook/.test(error.message)
  );
}

async function schemaErrors(managed: ManagedObject, manifest: KubeObject): Promise<Finding[]> {
  const { connection, identity, session, liveObjects } = managed;
  const crd = isBuiltIn(identity) ? undefined : await liveObjects.findDefinition(connection, identity);
  const version = await connection.cluster.discovery.version();
  const findings = validateObject(manifest, { version, crds: crd ? [crd] : [], partial: managed.isPatch, isUnknown });
  return findings
    .filter(({ severity }) => severity === "error")
    .map((finding) => ({ ...finding, message: session.report.clean(finding.message) }));
}

const invalid = (faults: readonly { message: string; path?: Path | undefined }[]): DiagnosticErrors =>
  new DiagnosticErrors(faults.map(({ message, path }) => ({ severity: "error", code: "invalid", message, path })));

export const isMissingNamespace = (error: unknown): boolean =>
  answered(error, 404) && /^namespaces /.test(error.message);

export function isUnchecked({ node }: ManagedObject): boolean {
  return node.body.role === "object" && node.body.unchecked === true;
}

/** Stands in for the server where it can't answer yet. */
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

/** The server quotes what it was sent, at times a whole pod template or a Secret's value. */
function withoutEchoes(message: string): string {
  return message
    .replace(/\n[^]*/, "")
    .replace(/, got &?(value\.)?\w*\{.*/, "")
    .replace(
      /Invalid value: (?:[\w.[\]*]*[{[].*[}\]]|"[^"]{120,}"|"?null"?|"(?:object|array|string|integer|number|boolean)"): /,
      "",
    );
}

/** Words the server's refusal of a manifest: which field, what is wrong, and no secret. Other errors pass through. */
export async function explainRefusal(managed: ManagedObject, manifest: KubeObject, error: unknown): Promise<unknown> {
  if (!(error instanceof ApiError)) return error;
  const { report } = managed.session;
  if (isSchemaError(error)) {
    const findings = await schemaErrors(managed, manifest).catch(() => []);
    if (findings.length > 0) return invalid(findings);
    const reasons = error.message
      .replace(/^failed to create typed patch object \(.*?\): (errors:\s*)?/, "")
      .split("\n");
    return invalid(
      reasons.map((reason) => ({ message: report.clean(withoutEchoes(reason.trim().replace(/^\./, ""))) })),
    );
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
  if (/failed calling webhook/.test(error.message)) {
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
    /denied (the )?request/.test(error.message) ? "denied" : "server-refused",
    report.clean(`The server refused it: ${error.message}`),
  );
}
