import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { type ConfigValue, KeelsonError, type Settings, formatLocation, getField, isRecord } from "@keelson/core";
import { decode } from "@keelson/sources";
import type { StackFile } from "./stack-file";
import { parseSettings } from "./stack-file/parse";

interface PulumiFile {
  name: string;
  content: unknown;
}

/** The path of `Pulumi.yaml` or `Pulumi.<stack>.yaml` in a folder, with any ending that Pulumi accepts. */
export const findPulumiFile = (folder: string, stem: string): string | undefined =>
  ["yaml", "yml", "json"].map((ending) => path.join(folder, `${stem}.${ending}`)).find(existsSync);

/** The folder of the Pulumi project that a folder is in. */
export function findPulumiRoot(folder: string): string | undefined {
  if (findPulumiFile(folder, "Pulumi")) return folder;
  return path.dirname(folder) === folder ? undefined : findPulumiRoot(path.dirname(folder));
}

function readIn(folder: string, stem: string): PulumiFile | undefined {
  const file = findPulumiFile(folder, stem);
  if (!file) return undefined;
  const name = formatLocation({ file });
  const text = decode(readFileSync(file), name);
  // A Pulumi YAML project may use YAML features that the settings parser refuses, so it is parsed only if needed.
  return { name, content: /\b(config|stackConfigDir)\b/.test(text) ? parseSettings(text, name).spelled : undefined };
}

function findPulumiFiles(stack: string, programFile: string | undefined): PulumiFile[] {
  const own = path.dirname(path.resolve(programFile ?? "stack.ts"));
  const root = findPulumiRoot(own);
  const project = root === undefined ? undefined : readIn(root, "Pulumi");
  const configFolder = path.resolve(root ?? own, String(getField(project?.content, "stackConfigDir") ?? "."));
  const stackFile = [configFolder, own, process.cwd()].reduce<PulumiFile | undefined>(
    (found, folder) => found ?? readIn(folder, `Pulumi.${path.basename(stack)}`),
    undefined,
  );
  return [stackFile, project].filter((file) => file !== undefined).filter(({ content }) => getField(content, "config"));
}

/**
 * Reads the Pulumi files beside a Keelson program. They give the program no config. But what they say about the cluster
 * must not be passed over, unless a flag or the stack's own file has chosen since.
 */
export function readPulumiFiles(
  stack: string,
  programFile: string | undefined,
  flags: { sandbox?: boolean; context?: string; kubeconfig?: string; namespace?: string },
  own: StackFile,
): {
  config: Settings["config"];
  warnings: string[];
  checkAsked(asked: ReadonlySet<string>, own: Settings["config"]): void;
} {
  const files = findPulumiFiles(stack, programFile);
  const context = flags.sandbox ?? flags.context ?? own.context;
  const chosen: Record<string, unknown> = {
    "kubernetes:context": context,
    "kubernetes:cluster": context,
    "kubernetes:kubeconfig": context ?? flags.kubeconfig,
    "kubernetes:namespace": flags.namespace ?? own.namespace,
  };
  const valueIn = ({ name, content }: PulumiFile, key: string): ConfigValue[] => {
    const given = getField(getField(content, "config"), key);
    // A project's file may wrap the value in `value` or `default`.
    const value = isRecord(given) ? (given.value ?? given.default ?? given) : given;
    return value == null ? [] : [{ value, file: name }];
  };
  return {
    config: (key) => (chosen[key] ? undefined : files.flatMap((file) => valueIn(file, key))[0]),
    checkAsked(asked, own) {
      for (const { name, content } of files) {
        for (const key of Object.keys(getField(content, "config") as object)) {
          const spellings = [key, key.slice(key.indexOf(":") + 1)].filter((one) => asked.has(one));
          if (spellings.length > 0 && !/^(kubernetes|pulumi):/.test(key) && !spellings.some(own))
            throw new KeelsonError(
              `The program reads ${spellings.at(-1)}, which is set only in ${name}, and that file is not read. Move it to keelson.${stack}.yaml with \`keelson config set\`.`,
            );
        }
      }
    },
    warnings: files.map(
      ({ name }) =>
        `The config in ${name} is not read. Move it to keelson.${stack}.yaml with \`keelson config set\`, and its secrets with --secret.`,
    ),
  };
}
