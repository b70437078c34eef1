import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { anyMap, conform, formatPath } from "@keelson/data";
import { FAILSAFE_SCHEMA, loadAll, Type, type YAMLException } from "js-yaml";
import * as v from "valibot";
import { firstLine, KubeconfigError } from "../errors";

// Each message completes "PATH must be …".
const text = v.string("a string");
const flag = v.message(
  v.pipe(v.string(), v.parseBoolean({ truthy: ["true", "yes", "y", "on"], falsy: ["false", "no", "n", "off"] })),
  "true or false",
);

/** A list without its null items. */
const list = <Item extends v.GenericSchema>(item: Item) =>
  v.pipe(
    v.array(v.unknown(), "a list"),
    v.filterItems((one) => one !== null),
    v.array(item),
  );

/** A mapping of optional fields. One that is unknown, null or empty is dropped. */
const mapping = <Entries extends v.ObjectEntries>(entries: Entries) =>
  v.pipe(
    anyMap("a mapping"),
    v.transform((all): unknown => Object.fromEntries(Object.entries(all).filter(([, one]) => (one ?? "") !== ""))),
    v.partial(v.object(entries)),
  );

const CLUSTER = mapping({
  server: text,
  "certificate-authority": text,
  "certificate-authority-data": text,
  "tls-server-name": text,
  "proxy-url": text,
  "insecure-skip-tls-verify": flag,
  "disable-compression": flag,
  extensions: list(mapping({ name: text, extension: v.unknown() })),
});
const EXEC = mapping({
  apiVersion: text,
  command: text,
  installHint: text,
  interactiveMode: text,
  args: list(text),
  env: list(mapping({ name: text, value: text })),
  provideClusterInfo: flag,
});
const USER = mapping({
  token: text,
  tokenFile: text,
  username: text,
  password: text,
  as: text,
  "as-uid": text,
  "client-certificate": text,
  "client-certificate-data": text,
  "client-key": text,
  "client-key-data": text,
  "as-groups": list(text),
  "as-user-extra": anyMap<Record<string, string[]>>("a mapping"),
  "auth-provider": mapping({ name: text, config: anyMap<Record<string, string>>("a mapping") }),
  exec: EXEC,
});
const CONTEXT = mapping({ cluster: text, user: text, namespace: text });
const DOCUMENT = mapping({
  kind: text,
  "current-context": text,
  clusters: list(mapping({ name: text, cluster: CLUSTER })),
  users: list(mapping({ name: text, user: USER })),
  contexts: list(mapping({ name: text, context: CONTEXT })),
});

export type ClusterEntry = v.InferOutput<typeof CLUSTER>;
export type ExecEntry = v.InferOutput<typeof EXEC>;
export type UserEntry = v.InferOutput<typeof USER>;
export type ContextEntry = v.InferOutput<typeof CONTEXT>;

export interface Kubeconfig {
  currentContext: string | undefined;
  clusters: Map<string, ClusterEntry>;
  users: Map<string, UserEntry>;
  contexts: Map<string, ContextEntry>;
}

// Scalars stay as written, so that a context named 007 or 2026-05-16 keeps its name.
const implicit = (tag: string, pattern: RegExp, construct: (text: string) => unknown): Type =>
  new Type(`tag:yaml.org,2002:${tag}`, { kind: "scalar", resolve: (text) => pattern.test(text ?? ""), construct });
const SCHEMA = FAILSAFE_SCHEMA.extend({
  implicit: [implicit("null", /^(~|null|Null|NULL|)$/, () => null), implicit("merge", /^<<$/, (text) => text)],
  explicit: ["int", "float", "bool"].map((tag) => new Type(`tag:yaml.org,2002:${tag}`, { kind: "scalar" })),
});

function byName<Field extends string, Item extends { name?: string } & { [key in Field]?: object }>(
  items: Item[] = [],
  field: Field,
): Map<string, Partial<Item[Field] & object>> {
  const entries = new Map<string, Partial<Item[Field] & object>>();
  for (const item of items) {
    const { name = "" } = item;
    if (entries.has(name)) throw new Error(`it defines the ${field} "${name}" twice`);
    entries.set(name, item[field] ?? {});
  }
  return entries;
}

/** Reads one kubeconfig's text. Relative paths in it are taken from `directory`. */
export function parseKubeconfig(text: string, source: string, directory: string): Kubeconfig {
  try {
    // Like kubectl, read the first document alone.
    const raw = loadAll(text, null, { schema: SCHEMA, json: true }).find((item) => item != null) ?? {};
    const document = conform(DOCUMENT, raw, (expected, path) => {
      throw new Error(`${formatPath(path) || "the document"} must be ${expected}`);
    });
    if ((document.kind ?? "Config") !== "Config") throw new Error("its kind is not Config");
    const config: Kubeconfig = {
      currentContext: document["current-context"],
      clusters: byName(document.clusters, "cluster"),
      users: byName(document.users, "user"),
      contexts: byName(document.contexts, "context"),
    };
    anchorPaths(config, directory);
    return config;
  } catch (error) {
    // A YAML error's message quotes the lines around the fault, credentials included.
    const { reason, mark } = error as Partial<YAMLException>;
    // The error's reason quotes an alias or a tag, which is what a password that starts with * or ! is read as.
    const problem = reason
      ? `${reason.replace(/:? *("|!<|: ).*/s, "")}${mark ? ` on line ${mark.line + 1}` : ""}`
      : firstLine(error);
    throw new KubeconfigError(`${source} is not a valid kubeconfig: ${problem}.`);
  }
}

function anchorPaths(config: Kubeconfig, directory: string): void {
  for (const cluster of config.clusters.values()) {
    cluster["certificate-authority"] &&= resolve(directory, cluster["certificate-authority"]);
  }
  for (const user of config.users.values()) {
    for (const field of ["client-certificate", "client-key", "tokenFile"] as const) {
      user[field] &&= resolve(directory, user[field]);
    }
    // A bare command is looked up on the PATH.
    if (user.exec?.command && /[/\\]/.test(user.exec.command)) {
      user.exec.command = resolve(directory, user.exec.command);
    }
  }
}

/** Reads a file that a kubeconfig names in `field`. */
export function readNamedFile(field: string, path: string): Buffer {
  try {
    return readFileSync(path);
  } catch (error) {
    throw new KubeconfigError(`Can't read the kubeconfig's ${field}: ${firstLine(error)}.`);
  }
}
