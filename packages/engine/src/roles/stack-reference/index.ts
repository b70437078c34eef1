import { type Body, UNKNOWN, opened } from "@keelson/core";
import { noAction } from "../../model/actions";
import { DiagnosticError } from "../../model/errors";
import type { Properties } from "../../model/nodes";
import type { ResolveContext } from "../../pipeline/resolve/draft";
import type { DeclaredResource, Role } from "../../pipeline/role";
import type { Report } from "../../session/report";
import type { Session } from "../../session/session";
import { type Reference, readFileOf, readReference } from "./reference";
import { sourceNamedBy } from "./source";

function toProperties(
  { inputs }: DeclaredResource,
  outputs: Properties | undefined,
  report: Report,
  withheld: string[] = [],
): Properties {
  if (outputs) report.redactor.addSecrets(outputs);
  return {
    value: { name: inputs.value.name, outputs: outputs?.value ?? UNKNOWN, withheld },
    secrets: outputs?.secrets.map((path) => ["outputs", ...path]) ?? [],
  };
}

function toReference({ inputs: { value }, body }: DeclaredResource): Reference {
  const { pulumi } = body as Extract<Body, { role: "stack-reference" }>;
  return { name: String(value.name), file: typeof value.file === "string" ? value.file : undefined, pulumi };
}

async function readOutputs(resource: DeclaredResource, session: Session): Promise<Properties> {
  const { owner, report, connections } = session;
  const source = sourceNamedBy(resource.inputs.value, owner);
  if (!source)
    throw new DiagnosticError("invalid-argument", "The name of the stack, and its stateNamespace, must be strings.");
  // The name of the other stack's state is made from that stack's name.
  const reference = resource.inputs.value.name as string;
  if (report.redactor.scrub(reference) !== reference) report.redactor.addSecretName(source.stateName);
  const { outputs, withheld } = await readReference(
    toReference(resource),
    connections.get(resource.connectionKey),
    source,
    session,
  );
  return toProperties(resource, outputs, report, withheld);
}

/** Without a cluster, only a file or another program of the same command can tell the outputs. */
async function offlineOutputs(
  resource: DeclaredResource,
  { upstream, stack, report }: Pick<ResolveContext, "upstream" | "stack" | "report">,
): Promise<Properties> {
  const inFile = await readFileOf(toReference(resource));
  if (inFile) return toProperties(resource, inFile.outputs, report, inFile.withheld);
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
