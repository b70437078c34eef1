import { opened } from "@keelson/core";
import { noAction } from "../../model/actions";
import { DiagnosticError } from "../../model/errors";
import type { Properties } from "../../model/nodes";
import { Owner } from "../../model/owner";
import type { DeclaredResource, Role } from "../../pipeline/role";
import type { Session } from "../../session/session";
import { readStoredOutputs } from "../../state/inventory";

/** The outputs that another stack has stored. */
export async function readStackOutputs(
  { inputs, connectionKey }: DeclaredResource,
  { owner, signal, report, connections }: Session,
): Promise<Properties> {
  const { name: reference, stateNamespace = owner.stateNamespace } = inputs.value;
  if (typeof reference !== "string" || typeof stateNamespace !== "string")
    throw new DiagnosticError("invalid-argument", "The name of the stack, and its stateNamespace, must be strings.");
  const [name = "", stack = owner.stack] = reference.split("/").slice(-2);
  const otherOwner = new Owner(stateNamespace, name, stack);
  // The name of the other stack's state Secret is made from that stack's name.
  if (report.redactor.scrub(reference) !== reference) report.redactor.addSecretName(otherOwner.stateName);
  const outputs = await readStoredOutputs(connections.get(connectionKey), otherOwner, { signal });
  if (!outputs) {
    throw new DiagnosticError(
      "no-state",
      `There is no stack ${name}/${stack} with its state in the namespace ${stateNamespace}.`,
      "Deploy it first, or look up its name and stateNamespace with `keelson stacks`.",
    );
  }
  const { value, secrets } = outputs;
  report.redactor.addSecrets(outputs);
  return { value: { name: reference, outputs: value }, secrets: secrets.map((path) => ["outputs", ...path]) };
}

/** The outputs of another stack. */
export const stackReferenceRole: Role = {
  location: "none",
  whenUntargeted: "read",
  decidingValues: (inputs, { isOnline }) => (isOnline ? inputs : undefined),
  declaredProperties: (resource, { session }) =>
    session ? readStackOutputs(resource, session) : { value: opened(resource.inputs.value), secrets: [] },
  plan: async (node, { session }) => noAction(node, await readStackOutputs(node, session)),
};
