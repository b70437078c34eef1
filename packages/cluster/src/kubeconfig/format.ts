import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { FAILSAFE_SCHEMA, loadAll, Type, type YAMLException } from "js-yaml";
import { firstLine, KubeconfigError } from "../errors";

export interface ClusterEntry {
  server?: string;
  "certificate-authority"?: string;
  "certificate-authority-data"?: string;
  "insecure-skip-tls-verify"?: boolean;
  "tls-server-name"?: string;
  "proxy-url"?: string;
  "disable-compression"?: boolean;
  extensions?: { name?: string; extension?: unknown }[];
}

export interface ExecEntry {
  apiVersion?: string;
  command?: string;
  args?: string[];
  env?: { name: string; value?: string }[];
  installHint?: string;
  interactiveMode?: string;
  provideClusterInfo?: boolean;
}

export interface UserEntry {
  token?: string;
  tokenFile?: string;
  username?: string;
  password?: string;
  "client-certificate"?: string;
  "client-certificate-data"?: string;
  "client-key"?: string;
  "client-key-data"?: string;
  as?: string;
  "as-uid"?: string;
  "as-groups"?: string[];
  "as-user-extra"?: Record<string, string[]>;
  exec?: ExecEntry;
  "auth-provider"?: { name?: string; config?: Record<string, string> };
}

export interface ContextEntry {
  cluster?: string;
  user?: string;
  namespace?: string;
}

export interface Kubeconfig {
  currentContext: string | undefined;
  clusters: Map<string, ClusterEntry>;
  users: Map<string, UserEntry>;
  contexts: Map<string, ContextEntry>;
}

type Fields = Record<string, unknown>;
type Shape = "text" | "flag" | "map" | Shape[] | { [field: string]: Shape };

const texts = (...names: string[]): Record<string, Shape> => Object.fromEntries(names.map((name) => [name, "text"]));
const CLUSTER: Shape = {
  ...texts("server", "certificate-authority", "certificate-authority-data", "tls-server-name", "proxy-url"),
  "insecure-skip-tls-verify": "flag",
  "disable-compression": "flag",
  extensions: ["map"],
};
const USER: Shape = {
  ...texts("token", "tokenFile", "username", "password", "as", "as-uid"),
  ...texts("client-certificate", "client-certificate-data", "client-key", "client-key-data"),
  "as-groups": ["text"],
  "as-user-extra": "map",
  "auth-provider": { name: "text", config: "map" },
  exec: {
    ...texts("apiVersion", "command", "installHint", "interactiveMode"),
    args: ["text"],
    env: [texts("name", "value")],
    provideClusterInfo: "flag",
  },
};
const DOCUMENT: Shape = {
  ...texts("kind", "current-context"),
  clusters: [{ name: "text", cluster: CLUSTER }],
  users: [{ name: "text", user: USER }],
  contexts: [{ name: "text", context: texts("cluster", "user", "namespace") }],
};

// Scalars stay as written, so that a context named 007 or 2026-05-16 keeps its name.
const implicit = (tag: string, pattern: RegExp, construct: (text: string) => unknown): Type =>
  new Type(`tag:yaml.org,2002:${tag}`, { kind: "scalar", resolve: (text) => pattern.test(text ?? ""), construct });
const SCHEMA = FAILSAFE_SCHEMA.extend({
  implicit: [implicit("null", /^(~|null|Null|NULL|)$/, () => null), implicit("merge", /^<<$/, (text) => text)],
  explicit: ["int", "float", "bool"].map((tag) => new Type(`tag:yaml.org,2002:${tag}`, { kind: "scalar" })),
});

/** Keeps the known fields, checking the type of each. Values are never quoted in errors: they may be credentials. */
function conform(value: unknown, shape: Shape, path: string): unknown {
  const wrong = (expected: string): never => {
    throw new Error(`${path || "the document"} must be ${expected}`);
  };
  if (shape === "text") return typeof value === "object" ? wrong("a string") : String(value);
  if (shape === "flag") {
    if (/^(true|yes|y|on)$/i.test(String(value))) return true;
    return /^(false|no|n|off)$/i.test(String(value)) ? false : wrong("true or false");
  }
  if (Array.isArray(shape)) {
    if (!Array.isArray(value)) return wrong("a list");
    return value.filter((item) => item !== null).map((item, i) => conform(item, shape[0]!, `${path}[${i}]`));
  }
  if (typeof value !== "object" || Array.isArray(value)) return wrong("a mapping");
  if (shape === "map") return value;
  const known: Fields = {};
  for (const [field, inner] of Object.entries(shape)) {
    const item = (value as Fields)[field];
    if (item != null && item !== "") known[field] = conform(item, inner, path ? `${path}.${field}` : field);
  }
  return known;
}

function byName<T>(document: Fields, field: string): Map<string, T> {
  const entries = new Map<string, T>();
  for (const item of (document[`${field}s`] ?? []) as Fields[]) {
    const name = (item.name ?? "") as string;
    if (entries.has(name)) throw new Error(`it defines the ${field} "${name}" twice`);
    entries.set(name, (item[field] ?? {}) as T);
  }
  return entries;
}

/** Reads one kubeconfig's text. Relative paths in it are taken from `directory`. */
export function parseKubeconfig(text: string, source: string, directory: string): Kubeconfig {
  try {
    // Like kubectl, read the first document alone.
    const raw = loadAll(text, null, { schema: SCHEMA, json: true }).find((item) => item != null) ?? {};
    const document = conform(raw, DOCUMENT, "") as Fields;
    if ((document.kind ?? "Config") !== "Config") throw new Error("its kind is not Config");
    const config: Kubeconfig = {
      currentContext: document["current-context"] as string | undefined,
      clusters: byName(document, "cluster"),
      users: byName(document, "user"),
      contexts: byName(document, "context"),
    };
    anchorPaths(config, directory);
    return config;
  } catch (error) {
    // A YAML error's message quotes the lines around the fault, credentials included.
    const { reason, mark } = error as Partial<YAMLException>;
    // Its reason quotes an alias or a tag, which is what a password that starts with * or ! is read as.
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
