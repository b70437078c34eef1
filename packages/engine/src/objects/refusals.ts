import { ApiError, type KubeObject } from "@keelson/cluster";
import { isUnknown } from "@keelson/core";
import { type Finding, validateObject } from "@keelson/schema";
import { groupOf, isBuiltIn } from "../identity";
import { answered } from "../run/answers";
import { Refusal, Refusals } from "../run/report";
import type { Managed } from "./managed";
import { pathIn } from "./server-paths";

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

async function findingsOf(managed: Managed, manifest: KubeObject): Promise<Finding[]> {
  const { site, identity, planning } = managed;
  const crd = isBuiltIn(identity) ? undefined : await planning.survey.definitionOf(site, identity);
  const version = await site.cluster.discovery.version();
  const findings = validateObject(manifest, { version, crds: crd ? [crd] : [], partial: managed.isPatch, isUnknown });
  return findings
    .filter(({ severity }) => severity === "error")
    .map((finding) => ({ ...finding, message: planning.session.report.clean(finding.message) }));
}

const refusalsOf = (findings: Finding[]): Refusals =>
  new Refusals(findings.map(({ message, path }) => new Refusal(message, path)));

export function isUnchecked({ node }: Managed): boolean {
  return node.body.role === "object" && node.body.unchecked === true;
}

/** Stands in for the server where it can't answer yet. */
export async function checkAgainstSchema(managed: Managed, manifest = managed.manifest): Promise<void> {
  const findings = isUnchecked(managed) ? [] : await findingsOf(managed, manifest);
  if (findings.length > 0) throw refusalsOf(findings);
}

export async function notServed(managed: Managed): Promise<Error> {
  const { identity, site } = managed;
  const other = await site.cluster.discovery.findAnyVersion(groupOf(identity.apiVersion), identity.kind);
  const [finding] = other ? [] : await findingsOf(managed, managed.manifest);
  const remedy = other
    ? `Use ${other.apiVersion}.`
    : (finding?.message ?? "Check the spelling, or add its CRD to the program.");
  return new Refusal(`The cluster doesn't serve ${identity.kind} in ${identity.apiVersion}. ${remedy}`, ["apiVersion"]);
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
export async function explainRefusal(managed: Managed, manifest: KubeObject, error: unknown): Promise<unknown> {
  if (!(error instanceof ApiError)) return error;
  const { report } = managed.planning.session;
  if (isSchemaError(error)) {
    const findings = await findingsOf(managed, manifest).catch(() => []);
    if (findings.length > 0) return refusalsOf(findings);
    const reasons = error.message
      .replace(/^failed to create typed patch object \(.*?\): (errors:\s*)?/, "")
      .split("\n");
    return new Refusals(
      reasons.map((reason) => new Refusal(report.clean(withoutEchoes(reason.trim().replace(/^\./, ""))))),
    );
  }
  const causes = error.status === 422 ? error.causes.filter(({ field }) => field && field !== "<nil>") : [];
  if (causes.length > 0) {
    return new Refusals(
      causes.map(
        ({ field, message }) =>
          new Refusal(report.clean(`${field}: ${withoutEchoes(message)}`), pathIn(manifest, field!)),
      ),
    );
  }
  if (error.status === 404 && /^namespaces /.test(error.message)) {
    return new Refusal(
      `The namespace ${manifest.metadata.namespace} doesn't exist. Declare it with new Namespace(…), or create it first.`,
    );
  }
  if (/failed calling webhook/.test(error.message)) {
    const cause = error.message.replace(/^Internal error occurred: /, "");
    return new Refusal(report.clean(`A webhook that must see it doesn't answer: ${cause}\n  Mend it, then run again.`));
  }
  if (error.causes.some(({ reason }) => reason === "NamespaceTerminating")) {
    return new Refusal(
      `The namespace ${manifest.metadata.namespace} is being deleted, and takes nothing new. Run again once it is gone and made anew.`,
    );
  }
  return new Refusal(report.clean(`The server refused it: ${error.message}`));
}
