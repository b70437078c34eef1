/* eslint-disable @typescript-eslint/no-explicit-any */
import { getField } from "@keelson/data";
import { noteDecrypted } from "./config";
import { DECLARATION, getDeclaration } from "./declare";
import { KeelsonError, unsupported } from "./errors";
import { evaluate } from "./evaluation";
import type { CustomResourceOptions } from "./options";
import { lazy, type Output } from "./output";
import type { Input } from "./output-types";
import { Resource, fieldOutput } from "./resource";
import { WHOLLY_SECRET, secretsOfMember } from "./secrecy";
import { UNKNOWN } from "./unknown";

/** Which stack to read. */
export interface StackReferenceArgs {
  /**
   * `name` (in the same environment as this stack), `name/stack`, or Pulumi's `organization/name/stack`.
   * @default the resource's name
   */
  name?: Input<string>;
  /** @default this stack's state namespace */
  stateNamespace?: Input<string>;
}

/** Reads the outputs that another stack's last `up` stored. Secret outputs stay secret. */
export class StackReference extends Resource {
  constructor(name: string, args?: StackReferenceArgs, opts?: CustomResourceOptions) {
    const props = { ...args, name: args?.name ?? name };
    super("pulumi:pulumi:StackReference", name, props, opts, { body: { role: "stack-reference" } });
  }

  /** The other stack's name. */
  get name(): Output<string> {
    return fieldOutput(this, "name");
  }

  /** All outputs of the other stack. */
  get outputs(): Output<Record<string, any>> {
    noteRead(this, "*");
    return fieldOutput(this, "outputs");
  }

  /** The names of the other stack's secret outputs. */
  get secretOutputNames(): Output<string[]> {
    return lazy(async (scope) => {
      const { value, secrets } = await scope.read(this[DECLARATION], "outputs");
      const isSecret = (key: string): boolean => secretsOfMember(secrets, key, undefined).length > 0;
      return { value: value === UNKNOWN ? value : Object.keys(value as object).filter(isSecret), secrets: [] };
    });
  }

  static override isInstance(value: unknown): value is StackReference {
    return getDeclaration(value)?.body.role === "stack-reference";
  }

  /** One output, or undefined if the stack has none of that name. */
  getOutput(name: Input<string>): Output<any> {
    return stackOutput(this, name, false);
  }

  /** One output. The run fails if the stack has none of that name. */
  requireOutput(name: Input<string>): Output<any> {
    return stackOutput(this, name, true);
  }

  /** One output that is not secret, while the program runs. It needs `keelson`, and a name that is plain text. */
  getOutputValue(name: string): Promise<any> {
    return readNow(this, "getOutputValue", name).then((details) => plainValue(this, name, details));
  }

  /** Like `getOutputValue`, but the other stack must have the output. */
  requireOutputValue(name: string): Promise<any> {
    return readNow(this, "requireOutputValue", name).then((details) => {
      const value = plainValue(this, name, details);
      if (value === undefined) throw new KeelsonError(`The stack ${sourceName(this)} has no output "${name}".`);
      return value;
    });
  }

  /** One output while the program runs. A `secretValue` is plain text, so what is computed from it is not masked. */
  getOutputDetails(name: string): Promise<{ value?: any; secretValue?: any }> {
    return readNow(this, "getOutputDetails", name);
  }
}

type Details = { value?: unknown; secretValue?: unknown };

function noteRead(reference: StackReference, output: string): void {
  const declaration = reference[DECLARATION];
  const { readOutputs } = declaration.graph;
  readOutputs.set(declaration, (readOutputs.get(declaration) ?? new Set<string>()).add(output));
}

function readNow(reference: StackReference, method: string, key: string): Promise<Details> {
  const { graph, props } = reference[DECLARATION];
  const { name, stateNamespace } = props;
  if (!graph.settings.readStackOutput || typeof name !== "string" || typeof (stateNamespace ?? "") !== "string")
    throw unsupported(
      `StackReference.${method}`,
      "It works only under `keelson`, with a cluster and a plain name: use getOutput or requireOutput.",
    );
  noteRead(reference, key);
  return graph.settings.readStackOutput(name, stateNamespace as string | undefined, key).then(({ value, secrets }) => {
    if (secrets.length === 0) return { value };
    graph.secrets.push(value);
    noteDecrypted(graph, value);
    return { secretValue: value };
  });
}

function plainValue(reference: StackReference, key: string, details: Details): unknown {
  if (!("secretValue" in details)) return details.value;
  throw new KeelsonError(
    `The output "${key}" of ${reference[DECLARATION].name} is secret. Read it with getOutput or getOutputDetails.`,
  );
}

/** The name of the stack that a reference reads or, if that is an Output, of the reference. */
function sourceName({ [DECLARATION]: { name, props } }: StackReference): string {
  return typeof props.name === "string" ? props.name : name;
}

function stackOutput(reference: StackReference, name: Input<string>, required: boolean): Output<any> {
  const declaration = reference[DECLARATION];
  return lazy(async (scope) => {
    const key = (await evaluate(name, scope)).value;
    if (key !== UNKNOWN) noteRead(reference, String(key));
    const outputs = await scope.read(declaration, "outputs");
    if (key === UNKNOWN || outputs.value === UNKNOWN)
      return { value: UNKNOWN, secrets: outputs.secrets.length > 0 ? WHOLLY_SECRET : [] };
    const value = getField(outputs.value, String(key));
    if (value === undefined && required) {
      const names = Object.keys(outputs.value as object).join(", ") || "none";
      throw new KeelsonError(
        `The stack ${sourceName(reference)} has no output "${String(key)}". Its outputs: ${names}.`,
      );
    }
    return { value, secrets: secretsOfMember(outputs.secrets, String(key), value) };
  });
}
