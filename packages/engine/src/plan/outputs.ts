import {
  type Fields,
  type Scope,
  containsUnknown,
  declarationOf,
  evaluate,
  getField,
  isRecord,
  isUnknown,
  mapFields,
  mapLeaves,
  secretsOfMember,
  snapshot,
} from "@keelson/core";
import { type Reader, scopeOf } from "../resolve/inputs";
import { toJson } from "../resolve/manifest";
import type { Program, State } from "../resolve/node";
import type { Report } from "../run/report";
import { masked } from "./masking";

/** A resource among the outputs is shown by its names, and code that a module exports is no output. */
function presentable(value: unknown, reader: Reader): unknown {
  return mapLeaves(value, (leaf) => {
    const declaration = declarationOf(leaf);
    if (!declaration) return typeof leaf === "function" ? undefined : leaf;
    const { urn, identity } = reader.nodeOf(declaration);
    return {
      urn,
      ...(identity && {
        apiVersion: identity.apiVersion,
        kind: identity.kind,
        metadata: { name: identity.name, namespace: identity.namespace },
      }),
    };
  });
}

/** Evaluates the stack's outputs, and the callbacks that nothing else reads. A failure is reported, and gives undefined. */
export async function evaluateOutputs(program: Program, reader: Reader, report: Report): Promise<State | undefined> {
  const scope: Scope = scopeOf(reader, report.redactor);
  const callbacks = program.callbacks.map((callback) =>
    evaluate(callback, scope).catch((error: unknown) => report.fail(error, { describe: () => "An apply() callback" })),
  );
  try {
    const { value, secrets } = await evaluate(snapshot(program.outputs ?? {}), scope);
    if (isUnknown(value)) return { value: {}, secrets: [] };
    if (!isRecord(value))
      return {
        value: { default: toJson(presentable(value, reader)) },
        secrets: secrets.map((path) => ["default", ...path]),
      };
    return { value: toJson(presentable(value, reader)) as Fields, secrets };
  } catch (error) {
    report.fail(error, { describe: () => "The stack's outputs" });
    return undefined;
  } finally {
    await Promise.all(callbacks);
  }
}

/** The outputs to store. One that this run can't know, because `--target` left its resource out, keeps its earlier value. */
export function storableOutputs(outputs: State, earlier: State): State {
  const sourceOf = (key: string): State => (containsUnknown(getField(outputs.value, key)) ? earlier : outputs);
  const value = mapFields(outputs.value, (_, key) => getField(sourceOf(key).value, key));
  const secrets = Object.keys(value).flatMap((key) =>
    secretsOfMember(sourceOf(key).secrets, key, undefined).map((path) => [key, ...path]),
  );
  return { value, secrets };
}

export function shownOutputs({ value, secrets }: State, report: Report): Fields {
  return mapFields(value, (output, key) => masked(output, secretsOfMember(secrets, key, undefined), report));
}
