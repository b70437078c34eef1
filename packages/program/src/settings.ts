import {
  type ConfigValue,
  type Graph,
  KeelsonError,
  type Settings,
  configVariable,
  getField,
  someLeaf,
} from "@keelson/core";
import { closest, distance } from "fastest-levenshtein";
import { findProjectNames } from "./project-name";
import { findLockFile, remoteContent } from "./remote";
import { type StackFile, configIn } from "./stack-file";
import { Encrypted } from "./stack-file/encrypted";

export interface SettingsRequest extends Pick<Settings, "stack" | "dryRun" | "standIns"> {
  /** The values of `--config`. */
  config: readonly string[];
  programFile: string | undefined;
}

/** The key that a misspelt one most likely meant, if any is close. */
export function closestKey(key: string, candidates: Iterable<string>): string | undefined {
  const plain = (name: string): string => name.toLowerCase().replace(/[-_.]/g, "");
  const byPlain = new Map([...candidates].map((name) => [plain(name), name]));
  const best = byPlain.size > 0 ? closest(plain(key), [...byPlain.keys()]) : "";
  return distance(plain(key), best) <= (key.length > 3 ? 2 : 1) ? byPlain.get(best) : undefined;
}

/** The environment variables that set a key, the usual one first. */
export const configVariables = (key: string): string[] => [
  configVariable(key),
  configVariable(key.toLowerCase()),
  `KEELSON_CONFIG_${key}`,
];

export function parseConfigFlags(pairs: readonly string[]): Map<string, string> {
  return new Map(
    pairs.map((pair) => {
      const equals = pair.indexOf("=");
      // The argument isn't quoted back: it may be a secret whose key was forgotten.
      if (equals < 1) throw new KeelsonError("--config takes key=value, as in --config replicas=3.");
      return [pair.slice(0, equals), pair.slice(equals + 1)];
    }),
  );
}

/** What a program may ask about its run. A flag comes before a variable, and a variable before the file. */
export function programSettings(request: SettingsRequest, file: () => StackFile): Settings {
  const { stack, config, programFile, dryRun, standIns } = request;
  const keys = (): string[] => [...flags.keys(), ...Object.keys(file().config)];
  const flags = parseConfigFlags(config);
  const { project, packageName } = findProjectNames(programFile ?? "stack.ts");
  return {
    stack,
    project,
    projectAliases: [packageName],
    dryRun,
    remoteContent: remoteContent(() => findLockFile(programFile)),
    standIns,
    suggestKey(key) {
      const other = closestKey(
        key,
        keys().filter((one) => one !== key),
      );
      return other === undefined ? "" : ` A key of a similar name is set: ${other}.`;
    },
    configKeys: () => keys().map((key) => (key.includes(":") ? key : `${project}:${key}`)),
    config(key): ConfigValue | undefined {
      const { env } = process;
      const variable = flags.has(key) ? undefined : configVariables(key).find((name) => env[name] !== undefined);
      const value = variable ? env[variable] : flags.get(key);
      if (value === undefined) return configIn(file(), key);
      // What overrides a secret is one too.
      const stored = [key, `${project}:${key}`, `${packageName}:${key}`].map((one) => getField(file().config, one));
      const secret = someLeaf(stored, (leaf) => leaf instanceof Encrypted);
      return { value, ...(variable && { variable }), ...(secret && { secret }) };
    },
  };
}

/** Refuses a `--config` that looks like a slip for a key which the program has read, since its default would be deployed. */
export function checkConfigFlags(pairs: readonly string[], { askedKeys }: Pick<Graph, "askedKeys">): void {
  const given = parseConfigFlags(pairs);
  for (const key of given.keys()) {
    const meant = askedKeys.has(key) ? undefined : closestKey(key, askedKeys);
    if (meant && !given.has(meant))
      throw new KeelsonError(
        `The program reads ${meant}, and not --config ${key}. Correct the key or, if a callback reads it, set ${configVariable(key)} instead.`,
      );
  }
}

/** A warning for each `--config` that nothing has asked for. */
export function unreadFlagWarnings(pairs: readonly string[], { askedKeys }: Pick<Graph, "askedKeys">): string[] {
  return (
    [...parseConfigFlags(pairs).keys()]
      // Pulumi's settings of the cluster are the engine's to judge.
      .filter((key) => !askedKeys.has(key) && !/^(kubernetes|pulumi):/.test(key))
      .map((key) => {
        const inNamespace = [...askedKeys].find((asked) => asked.endsWith(`:${key}`) || key.endsWith(`:${asked}`));
        const meant = closestKey(key, askedKeys) ?? inNamespace;
        return `--config ${key} has no effect: the program doesn't read it.${meant ? ` Did you mean ${meant}?` : ""}`;
      })
  );
}
