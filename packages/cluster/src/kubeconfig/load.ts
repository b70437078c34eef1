import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { decodeText } from "@keelson/data";
import { firstLine, KubeconfigError } from "../errors";
import { type Kubeconfig, parseKubeconfig } from "./format";

export type Environment = Record<string, string | undefined>;

const SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";

/** Finds and merges kubeconfigs in kubectl's order. What was asked for and is missing is an error, never a fallback. */
export function loadKubeconfig(given: string | undefined, env: Environment, account = SERVICE_ACCOUNT): Kubeconfig {
  if (given?.includes(":") && /\n|^\s*\{|^\w+: /.test(given)) {
    return parseKubeconfig(given, "The text given", process.cwd());
  }
  // An empty value is usually an unset shell variable, and must not select whichever cluster is current.
  if (given?.trim() === "") throw new KubeconfigError("The kubeconfig given is empty. Give a path or its text.");
  const home = env.HOME || env.USERPROFILE || homedir();
  const named = given ?? (env.KUBECONFIG || undefined);
  if (named !== undefined) checkIsPath(named, given === undefined ? "KUBECONFIG" : "The kubeconfig given");
  const paths = named?.split(delimiter).filter(Boolean) ?? [join(home, ".kube", "config")];
  const configs = [...new Set(paths)].flatMap((path) => readKubeconfig(path.replace(/^~(?=[/\\])/, () => home)) ?? []);
  if (configs.length > 0) return merge(configs);
  if (named === undefined && env.KUBERNETES_SERVICE_HOST && existsSync(join(account, "token"))) {
    return inCluster(env.KUBERNETES_SERVICE_HOST, env.KUBERNETES_SERVICE_PORT ?? "443", account);
  }
  throw new KubeconfigError(
    `No kubeconfig at ${paths.join(" or ")}. Name one with --kubeconfig or KUBECONFIG, or try --sandbox.`,
  );
}

/** Refuses a kubeconfig's content in place of its path. Later errors quote the path, and would so leak credentials. */
function checkIsPath(value: string, subject: string): void {
  const isText = (text: string): boolean =>
    /\n|\b(apiVersion|clusters|users|contexts|token)\\*["']?:[\s"'[{\\]/.test(text);
  const encoded = /^["']?[\w+/=\s-]{40,}["']?$/.test(value);
  if (encoded && /\b(apiVersion|clusters|users)\b/.test(Buffer.from(value, "base64").toString()))
    throw new KubeconfigError(
      `${subject} is a kubeconfig in base64. Decode it into a file, and give that file's path.`,
    );
  if (isText(value))
    throw new KubeconfigError(
      `${subject} is a kubeconfig's text, not a path. Write it to a file, and give that file's path.`,
    );
  if (/[\w+/=.-]{256}/.test(value) && !value.split(delimiter).some(existsSync))
    throw new KubeconfigError(`${subject} names no file, and is too long for a path. Give a kubeconfig's path.`);
}

function readKubeconfig(path: string): Kubeconfig | undefined {
  let bytes: Buffer;
  try {
    bytes = readFileSync(path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw new KubeconfigError(`Can't read the kubeconfig ${path}: ${firstLine(error)}.`);
  }
  return parseKubeconfig(decodeText(bytes), path, dirname(resolve(path)));
}

/** Merges kubeconfigs. The first definition of each name wins whole: later files add no fields to it. */
function merge(configs: Kubeconfig[]): Kubeconfig {
  const first = <T>(pick: (config: Kubeconfig) => Map<string, T>): Map<string, T> =>
    new Map(configs.toReversed().flatMap((config) => [...pick(config)]));
  return {
    currentContext: configs.find((config) => config.currentContext)?.currentContext,
    clusters: first((config) => config.clusters),
    users: first((config) => config.users),
    contexts: first((config) => config.contexts),
  };
}

function inCluster(host: string, port: string, account: string): Kubeconfig {
  const name = "in-cluster";
  const server = `https://${host.includes(":") ? `[${host}]` : host}:${port}`;
  const namespaceFile = join(account, "namespace");
  const namespace = existsSync(namespaceFile) ? readFileSync(namespaceFile, "utf8").trim() : undefined;
  return {
    currentContext: name,
    clusters: new Map([[name, { server, "certificate-authority": join(account, "ca.crt") }]]),
    users: new Map([[name, { tokenFile: join(account, "token") }]]),
    contexts: new Map([[name, { cluster: name, user: name, namespace }]]),
  };
}
