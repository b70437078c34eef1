/* eslint-disable @typescript-eslint/no-explicit-any */
import { getField } from "@keelson/data";
import { type Scope, evaluate } from "./evaluation";
import { currentGraph, currentInvocation } from "./graph";
import { NOT_JSON } from "./masking/callback-errors";
import { derive, lazy, type Output } from "./output";
import type { Input, Unwrap } from "./output-types";
import { WHOLLY_SECRET, alwaysSecretFields, secretsOfMember } from "./secrecy";
import { deferRejection, snapshot } from "./snapshot";
import { UNKNOWN, isPartial } from "./unknown";
import { UnusableValue } from "./unusable-value";

/** Marks a value as secret. It, and all that is derived from it, is shown as `[secret]`. */
export function secret<T>(value: Input<T>): Output<Unwrap<T>>;
export function secret<T>(value: Input<T> | undefined): Output<Unwrap<T | undefined>>;
export function secret(value: unknown): unknown {
  const input = snapshot(value);
  // The program may fail, or log the value, before the Output is evaluated.
  if (!currentGraph().sealed) currentGraph().secrets.push(input);
  return lazy(async (scope) => {
    const plain = (await evaluate(input, scope)).value;
    scope.noteSecret?.(plain);
    return { value: plain, secrets: WHOLLY_SECRET };
  });
}

/** The same value, no longer marked as secret. */
export function unsecret<T>(value: Output<T>): Output<T> {
  return lazy(async (scope) => ({ value: (await evaluate(value, scope)).value, secrets: [] }));
}

/** A scope that knows which fields are secret, but none of their values. No more is known while the program runs. */
function declaredSecrecy(): Scope {
  const scope: Scope = {
    async read({ body, props, options }, field) {
      const declared = await evaluate(getField(props, field), scope);
      const always = [
        ...("kind" in body ? alwaysSecretFields(body.apiVersion, body.kind) : []),
        ...(body.role === "value" ? body.maker.secretFields.map((name) => [name]) : []),
        ...(body.role === "stack-reference" ? [["outputs"]] : []),
        ...(options.additionalSecretOutputs ?? []).map((path) => path.split(/[.[]/, 1)),
      ];
      return { value: UNKNOWN, secrets: [...declared.secrets, ...secretsOfMember(always, field, undefined)] };
    },
    expanded: () => Promise.resolve(true),
  };
  return scope;
}

/**
 * Whether an Output is secret, or holds a secret. It is also true where that can't be ruled out while the program runs:
 * for another stack's output, and for any value inside a callback that was given a secret.
 */
export async function isSecret<T>(value: Output<T>): Promise<boolean> {
  if (currentInvocation()?.secrets.length) return true;
  return (await (currentGraph().mocked?.evaluate(value) ?? evaluate(value, declaredSecrecy()))).secrets.length > 0;
}

function whenKnown<T>(input: unknown, change: (value: any) => T): Output<T> {
  [input].flat().forEach(deferRejection);
  return derive(input, (value) => (isPartial(value) ? UNKNOWN : change(value)));
}

/**
 * Prepares values for joining into a string. An object without a text of its own must not be deployed as `[object
 * Object]`.
 */
function asText(values: unknown[]): unknown[] {
  const textless = values.find((value) => typeof value === "object" && /^\[object \w+\]$/.test(String(value)));
  if (textless) throw new UnusableValue(`puts an object in a text. Pass one of its fields, or use jsonStringify.`);
  return values;
}

/** Joins inputs into one string. */
export function concat(...parts: Input<any>[]): Output<string> {
  return whenKnown(parts, (values: unknown[]) => asText(values).join(""));
}

/** A template literal whose placeholders may be Outputs: ``interpolate`http://${service.spec.clusterIP}` ``. */
export function interpolate(literals: TemplateStringsArray, ...placeholders: Input<any>[]): Output<string> {
  return whenKnown(placeholders, (values: unknown[]) => String.raw({ raw: literals }, ...asText(values)));
}

/** `JSON.stringify` for a value that may hold Outputs. */
export function jsonStringify(
  value: Input<any>,
  replacer?: ((this: any, key: string, value: any) => any) | (number | string)[] | null,
  space?: string | number,
): Output<string> {
  return whenKnown(snapshot(value), (plain) => JSON.stringify(plain, replacer as string[] | undefined, space));
}

/** `JSON.parse` for text that may be an Output. */
export function jsonParse(text: Input<string>, reviver?: (this: any, key: string, value: any) => any): Output<any> {
  return whenKnown(text, (plain: string) => {
    try {
      return JSON.parse(plain, reviver);
    } catch (error) {
      // The parser's message quotes a piece of the text, which may be secret.
      throw error instanceof SyntaxError ? new SyntaxError(NOT_JSON) : error;
    }
  });
}
