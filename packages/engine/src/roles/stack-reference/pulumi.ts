import { readFile } from "node:fs/promises";
import {
  type Fields,
  KeelsonError,
  decodeText,
  errorMessage,
  getPath,
  isRecord,
  parseJson,
  sameData,
  someLeaf,
} from "@keelson/core";
import { findProgram, runProgram } from "@keelson/sources";
import { DiagnosticError } from "../../model/errors";
import type { Properties } from "../../model/nodes";

/** What `pulumi stack output` prints in the place of a secret. */
const MASK = "[secret]";

/** The outputs of a stack that stays in Pulumi. */
export interface PulumiOutputs extends Properties {
  /** The outputs that are secret, and whose values are not there. */
  withheld: string[];
}

const maskedIn = (outputs: Fields): string[] =>
  Object.keys(outputs).filter((name) => someLeaf(outputs[name], (leaf) => leaf === MASK));

/** The error never quotes the text, which may hold secrets. */
function parseOutputs(text: string, origin: string): Fields {
  try {
    const outputs = parseJson(text);
    if (isRecord(outputs) && !(getPath(outputs, ["deployment", "resources"]) && outputs.version)) return outputs;
  } catch {
    // The message below says what is expected.
  }
  throw new DiagnosticError(
    "invalid-argument",
    `${origin} is not what \`pulumi stack output --json\` prints.`,
    "Write it again with that command.",
  );
}

/** Reads a file of outputs. One that masks nothing may have been written with `--show-secrets`, so all of it is secret. */
export async function readOutputsFile(file: string): Promise<PulumiOutputs> {
  const content = await readFile(file).catch((error: unknown) => {
    throw new KeelsonError(`Its file of outputs can't be read: ${errorMessage(error)}`);
  });
  const outputs = parseOutputs(decodeText(content), file);
  const withheld = maskedIn(outputs);
  const value = Object.fromEntries(Object.entries(outputs).filter(([name]) => !withheld.includes(name)));
  return { value, withheld, secrets: withheld.length > 0 ? [] : Object.keys(value).map((name) => [name]) };
}

/** Asks the `pulumi` program, in a project's folder. Resolves to undefined if it is not installed. */
export async function askPulumi(stack: string, cwd: string, signal: AbortSignal): Promise<PulumiOutputs | undefined> {
  const program = findProgram("pulumi");
  if (!program) return undefined;
  const env = { ...process.env, PULUMI_SKIP_UPDATE_CHECK: "true" };
  const ask = async (...flags: string[]): Promise<Fields> => {
    const args = ["stack", "output", "--json", "--non-interactive", `--stack=${stack}`, ...flags];
    return parseOutputs(await runProgram(program, args, { cwd, env, signal }), "The answer of pulumi");
  };
  const masked = await ask();
  const value = maskedIn(masked).length > 0 ? await ask("--show-secrets") : masked;
  return {
    value,
    withheld: [],
    secrets: Object.keys(value).flatMap((name) => (sameData(value[name], masked[name]) ? [] : [[name]])),
  };
}
