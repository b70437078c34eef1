import { opened } from "@keelson/core";
import type { Node, State } from "../resolve/node";
import type { World } from "../resolve/world";
import { Owner } from "../run/owner";
import { Refusal } from "../run/report";
import type { Session } from "../run/session";
import { Inventory } from "../state/inventory";
import { idle } from "./inert";
import type { Role } from "./role";

async function outputsOf(node: Node, { owner, signal, report }: Session): Promise<State> {
  const { name: reference, stateNamespace = owner.stateNamespace } = node.inputs.value;
  if (typeof reference !== "string" || typeof stateNamespace !== "string") {
    throw new Refusal("The name of the stack must be a string that is known when this one is planned.");
  }
  const [name = "", stack = owner.stack] = reference.split("/").slice(-2);
  const other = await Inventory.read(node.site!, new Owner(stateNamespace, name, stack), { signal });
  if (!other.existed) {
    throw new Refusal(
      `There is no stack ${name}/${stack} with its state in the namespace ${stateNamespace}. ` +
        "Deploy it first, or look up its name and stateNamespace with `keelson stacks`.",
    );
  }
  const { value, secrets } = other.facts.outputs;
  report.redactor.addSecretsOf(other.facts.outputs);
  return { value: { name: reference, outputs: value }, secrets: secrets.map((path) => ["outputs", ...path]) };
}

export const stackReferenceRole: Role = {
  foresee: (node, { session }: World) =>
    session ? outputsOf(node, session) : { value: opened(node.inputs.value), secrets: [] },
  async plan(node, { session }) {
    const state = await outputsOf(node, session);
    return idle(() => state);
  },
};
