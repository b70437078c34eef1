import { type SecretPath, getField, secretsOfMember } from "@keelson/core";
import type { Step } from "../events";
import { HOME } from "../identity";
import type { Node, State } from "../resolve/node";
import type { Role, Work } from "./role";

/** How a resource that is no object, but has an entry, is shown and keyed. Its arguments have a `namespace`, and may have an `id`. */
export function actionOf(kind: string): Pick<Role, "prepare" | "key"> {
  return {
    prepare(node) {
      const namespace = node.inputs.value.namespace as string;
      const cluster = node.site?.id ?? HOME;
      node.identity = { cluster, apiVersion: "keelson/v1", kind, namespace, name: node.declaration!.name };
    },
    key: ({ body, identity, inputs, urn }: Node) =>
      `${body.role}:${identity!.cluster}:${(inputs.value.id as string | undefined) ?? urn}`,
  };
}

/** A part of a value, with the secrets that lie in it. */
export function partOf(whole: State, path: readonly (string | number)[]): State {
  let value: unknown = whole.value;
  let secrets: readonly SecretPath[] = whole.secrets;
  for (const step of path) {
    value = getField(value, step);
    secrets = secretsOfMember(secrets, String(step), value);
  }
  return { value, secrets } as State;
}

/** Does the work of several steps one after another. Each is reported as it ends, and those after a failure as skipped. */
export async function inSequence<T extends { step: Step }>(
  { session }: Work,
  items: readonly T[],
  perform: (item: T) => Promise<void>,
): Promise<void> {
  const end = (step: Step, outcome: "done" | "skipped"): void => {
    step.outcome = outcome;
    session.report.emit({ type: "step", step, state: outcome });
  };
  for (const [index, item] of items.entries()) {
    try {
      await perform(item);
    } catch (error) {
      for (const { step } of items.slice(index + 1)) end(step, "skipped");
      throw error;
    }
    end(item.step, "done");
  }
}
