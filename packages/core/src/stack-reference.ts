/* eslint-disable @typescript-eslint/no-explicit-any */
import { getField, isRecord } from "@keelson/data";
import type { PulumiSources } from "./bodies";
import { configValue, noteDecrypted } from "./config";
import { DECLARATION, getDeclaration } from "./declare";
import { KeelsonError, unsupported } from "./errors";
import { type Scope, evaluate } from "./evaluation";
import { currentGraph } from "./graph";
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
  /** A file that `pulumi stack output --json` has written. It is read in place of any stack. */
  file?: Input<string>;
}

function pulumiSources(): PulumiSources {
  const { project, rootDirectory = process.cwd() } = currentGraph().settings;
  const given = configValue("keelson:stackOutputs")?.value ?? {};
  const files: unknown = typeof given === "string" && given.startsWith("{") ? JSON.parse(given) : given;
  if (isRecord(files)) return { files, directory: rootDirectory, project };
  throw new KeelsonError("The config keelson:stackOutputs must be a map from the names of stacks to files.");
}

/**
 * Reads the outputs that another stack's last `up` stored. Secret outputs stay secret. For a stack that Keelson doesn't
 * have, the `pulumi` program is asked.
 */
export class StackReference extends Resource {
  constructor(name: string, args?: StackReferenceArgs, opts?: CustomResourceOptions) {
    const props = { ...args, name: args?.name ?? name };
    super("pulumi:pulumi:StackReference", name, props, opts, {
      body: { role: "stack-reference", pulumi: pulumiSources() },
    });
  }

  /** The other stack's name. */
  get name(): Output<string> {
    return fieldOutput(this, "name");
  }

  /** All outputs of the other stack. */
  get outputs(): Output<Record<string, any>> {
    noteRead(this, "*");
    return lazy(async (scope) => {
      await checkPresent(this, scope);
      return scope.read(this[DECLARATION], "outputs");
    });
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
  const { graph, props, body } = reference[DECLARATION];
  const { readStackOutput } = graph.settings;
  const isPlain = [props.name, props.stateNamespace ?? "", props.file ?? ""].every((part) => typeof part === "string");
  noteRead(reference, key);
  const found =
    graph.mocked?.evaluate(reference.getOutput(key)) ??
    (isPlain &&
      body.role === "stack-reference" &&
      readStackOutput?.({ ...(props as { name: string }), pulumi: body.pulumi }, key));
  if (!found)
    throw unsupported(
      `StackReference.${method}`,
      "It works only under `keelson`, with a cluster and a plain name: use getOutput or requireOutput.",
    );
  return found.then(({ value, secrets }) => {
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

/** Refuses to read an output, or all of them, where a file has only the mask of a secret. */
async function checkPresent(reference: StackReference, scope: Scope, key?: string): Promise<void> {
  const { value } = await scope.read(reference[DECLARATION], "withheld");
  const withheld = Array.isArray(value) ? value.filter((name) => key === undefined || name === key) : [];
  if (withheld.length > 0) throw withheldError(sourceName(reference), withheld);
}

/** @internal */
export const withheldError = (stack: string, outputs: readonly string[]): KeelsonError =>
  new KeelsonError(
    `The file of outputs of ${stack} has only a mask for ${outputs.join(", ")}. Write it with --show-secrets.`,
  );

function stackOutput(reference: StackReference, name: Input<string>, required: boolean): Output<any> {
  const declaration = reference[DECLARATION];
  return lazy(async (scope) => {
    const key = (await evaluate(name, scope)).value;
    if (key !== UNKNOWN) noteRead(reference, String(key));
    const outputs = await scope.read(declaration, "outputs");
    if (key === UNKNOWN || outputs.value === UNKNOWN)
      return { value: UNKNOWN, secrets: outputs.secrets.length > 0 ? WHOLLY_SECRET : [] };
    await checkPresent(reference, scope, String(key));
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
