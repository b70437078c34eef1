import { UNKNOWN, opened } from "@keelson/core";
import { noAction } from "../../model/actions";
import { DiagnosticError } from "../../model/errors";
import type { Properties } from "../../model/nodes";
import type { ResolveContext } from "../../pipeline/resolve/draft";
import type { DeclaredResource, Role } from "../../pipeline/role";
import type { Report } from "../../session/report";
import type { Session } from "../../session/session";
import { readSource, sourceNamedBy } from "./source";

function toProperties({ inputs }: DeclaredResource, outputs: Properties | undefined, report: Report): Properties {
  if (outputs) report.redactor.addSecrets(outputs);
  return {
    value: { name: inputs.value.name, outputs: outputs?.value ?? UNKNOWN },
    secrets: outputs?.secrets.map((path) => ["outputs", ...path]) ?? [],
  };
}

async function readOutputs(resource: DeclaredResource, session: Session): Promise<Properties> {
  const { owner, report, connections } = session;
  const source = sourceNamedBy(resource.inputs.value, owner);
  if (!source)
    throw new DiagnosticError("invalid-argument", "The name of the stack, and its stateNamespace, must be strings.");
  // The name of the other stack's state is made from that stack's name.
  const reference = resource.inputs.value.name as string;
  if (report.redactor.scrub(reference) !== reference) report.redactor.addSecretName(source.stateName);
  const { outputs } = await readSource(connections.get(resource.connectionKey), source, session);
  return toProperties(resource, outputs, report);
}

/** Without a cluster, only another program of the same command can tell the outputs. */
function offlineOutputs(
  resource: DeclaredResource,
  { upstream, stack, report }: Pick<ResolveContext, "upstream" | "stack" | "report">,
): Properties {
  const source = upstream && sourceNamedBy(resource.inputs.value, { stateNamespace: "", stack });
  const outputs = source && upstream.outputs(({ id }) => id.endsWith(`/${source.title}`));
  return typeof outputs === "object"
    ? toProperties(resource, outputs, report)
    : { value: opened(resource.inputs.value), secrets: [] };
}

/** The outputs of another stack. */
export const stackReferenceRole: Role = {
  location: "none",
  whenUntargeted: "read",
  decidingValues: (inputs, { isOnline }) => (isOnline ? inputs : undefined),
  declaredProperties: (resource, context) =>
    context.session ? readOutputs(resource, context.session) : offlineOutputs(resource, context),
  plan: async (node, { session }) => noAction(node, await readOutputs(node, session)),
};
