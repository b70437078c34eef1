import path from "node:path";
import { alwaysSecretFields, groupKind as toGroupKind } from "@keelson/core";
import { DiagnosticError } from "../../model/errors";
import { CRD, type Identity } from "../../model/identity";
import type { DivertedBody, Properties } from "../../model/nodes";
import type { Draft } from "../../pipeline/resolve/draft";
import type { ResolveStep } from "../../pipeline/resolve/steps";

/** Pulumi's layout, in which `kubectl apply -R` meets the CRDs first. */
function renderedPath(folder: string, identity: Identity): string {
  const { apiVersion, kind, namespace = "default", name } = identity;
  const file = `${apiVersion}-${kind.toLowerCase()}-${namespace}-${name}.yaml`.replace(/[/\\:]/g, "_");
  return path.posix.join(folder, toGroupKind(identity) === CRD ? "0-crd" : "1-manifest", file);
}

/** Refuses to write secret values to a file, unless the provider allows that. */
function checkMayRender({ declaration: { body, options }, placement }: Draft, { secrets }: Properties): void {
  if (!placement.renderTo || placement.renderSecrets || !("kind" in body)) return;
  if (secrets.length + alwaysSecretFields(body.apiVersion, body.kind).length > 0 || options.additionalSecretOutputs)
    throw new DiagnosticError(
      "plain-secret",
      `Its secret values would be written to ${placement.renderTo} in plain text.`,
      "If you mean that, give its Provider renderSecrets: true, or set kubernetes:renderSecrets for the default provider.",
    );
}

/** The body that takes the place of that of a resource whose provider leads to no cluster. */
function divertedBody({ body, traits, placement, identity }: Draft): DivertedBody | undefined {
  if (traits.location) return undefined;
  if (placement.skipped) return { role: "skipped" };
  if (!placement.renderTo) return undefined;
  if ((body.role === "object" || body.role === "patch") && identity)
    return {
      role: "file",
      apiVersion: body.apiVersion,
      kind: body.kind,
      path: renderedPath(placement.renderTo, identity),
    };
  throw new DiagnosticError(
    "invalid",
    "It needs a cluster, and its provider only writes files.",
    "Give it a provider without renderYamlToDirectory.",
  );
}

/** Turns a resource into a file, or skips it, if its provider says so. */
export const divertResources: ResolveStep = {
  beforeInputs(draft) {
    if (draft.placement.renderTo) draft.checkInputs = (inputs) => checkMayRender(draft, inputs);
  },
  afterNaming(draft) {
    const body = divertedBody(draft);
    if (body) draft.amend({ body });
  },
};
