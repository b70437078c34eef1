import { readFileSync } from "node:fs";
import {
  type Fields,
  type InheritedResource,
  KeelsonError,
  anyMap,
  conform,
  errorMessage,
  formatPath,
  getField,
  getPath,
  isRecord,
  mapFields,
  qualifiedTypeIn,
} from "@keelson/core";
import { decode } from "@keelson/sources";
import * as v from "valibot";
import { passphraseDecrypter } from "./passphrase";

const SIGNATURE = "4dabf18193072939515e22adb298388d";
const SECRET = "1b47061264138c4ac30d75fd1eb44270";

const flag = v.nullish(v.boolean(), false);

const RESOURCE = v.object({
  urn: v.string(),
  type: v.string(),
  id: v.optional(v.string()),
  custom: flag,
  external: flag,
  protect: flag,
  delete: flag,
  pendingReplacement: flag,
  inputs: v.nullish(anyMap()),
  outputs: v.nullish(anyMap()),
});
const DEPLOYMENT = v.object({
  resources: v.pipe(v.array(RESOURCE), v.nonEmpty()),
  pending_operations: v.nullish(v.array(v.object({ resource: v.object({ urn: v.string() }) })), []),
  secrets_providers: v.optional(v.unknown()),
});

type ExportedResource = v.InferOutput<typeof RESOURCE>;
type Deployment = v.InferOutput<typeof DEPLOYMENT>;

/** What `pulumi stack export` has written. */
export interface PulumiExport {
  stack: string;
  project: string;
  resources: InheritedResource[];
  /** The resources of other providers. */
  others: string[];
}

const nameIn = (urn: string): string => urn.split("::").slice(3).join("::");

function readDeployment(file: string): Deployment {
  const refuse = (cause: string): never => {
    throw new KeelsonError(
      `${file} is not an export of a Pulumi stack: ${cause}. Write it with \`pulumi stack export --show-secrets\`.`,
    );
  };
  let content: unknown;
  try {
    content = JSON.parse(decode(readFileSync(file), file));
  } catch (error) {
    // A parser's message quotes the text, which holds secrets.
    refuse(error instanceof SyntaxError ? "it is not JSON" : errorMessage(error));
  }
  const [version, deployment] = [getField(content, "version"), getField(content, "deployment")];
  if (!isRecord(deployment)) return refuse("it has no deployment");
  if (version !== 3 && version !== 4) refuse(`it has version ${String(version)}, and Keelson reads 3 and 4`);
  return conform(DEPLOYMENT, deployment, (_, path) =>
    refuse(formatPath(path) === "resources" ? "it lists no resources" : `${formatPath(path)} is missing or wrong`),
  );
}

function refuseUnfinished(file: string, { resources, pending_operations: pending }: Deployment): void {
  const unfinished = [
    ...pending.map(({ resource }) => resource),
    ...resources.filter((one) => one.delete || one.pendingReplacement),
  ].map(({ urn }) => urn);
  if (unfinished.length > 0)
    throw new KeelsonError(
      `${file} has pending operations, so it doesn't tell what is in the cluster: ${unfinished.map(nameIn).join(", ")}. ` +
        "Settle them with `pulumi refresh` and `pulumi up`, and export again.",
    );
}

/** Turns each secret into its value. */
function revealer(file: string, deployment: Deployment): (value: unknown) => unknown {
  const salt = getPath(deployment, ["secrets_providers", "state", "salt"]);
  const decrypt = typeof salt === "string" ? passphraseDecrypter(salt, file) : undefined;
  const reveal = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(reveal);
    if (!isRecord(value)) return value;
    if (value[SIGNATURE] !== SECRET) return mapFields(value, reveal);
    const text = value.plaintext ?? decrypt?.(String(value.ciphertext), "A secret");
    if (text === undefined)
      throw new KeelsonError(`${file} has encrypted secrets. Export it again with --show-secrets.`);
    try {
      return reveal(JSON.parse(String(text)));
    } catch (error) {
      throw error instanceof SyntaxError
        ? new KeelsonError(`${file} has a secret that is not JSON. Export it again.`)
        : error;
    }
  };
  return reveal;
}

function toInherited({ urn, type, id, protect }: ExportedResource, inputs: Fields, outputs: Fields): InheritedResource {
  const place = { qualifiedType: qualifiedTypeIn(urn), name: nameIn(urn), protect };
  const text = (...path: string[]): string | undefined => {
    const value = getPath(outputs, path) ?? getPath(inputs, path);
    return typeof value === "string" && value ? value : undefined;
  };
  if (/^(random|tls):/.test(type)) {
    const fields = Object.fromEntries(Object.entries(outputs).filter(([name]) => !name.startsWith("__")));
    return { ...place, value: { args: inputs, fields: { ...fields, id } } };
  }
  if (type === "kubernetes:helm.sh/v3:Release")
    return {
      ...place,
      release: {
        namespace: text("status", "namespace") ?? "default",
        name: text("status", "name") ?? text("name") ?? "",
      },
    };
  const [apiVersion, kind, name] = [text("apiVersion"), text("kind"), text("metadata", "name")];
  if (!apiVersion || !kind || !name) return place;
  const patch = type.endsWith(`:${kind}Patch`);
  const [namespace, uid, manager] = [text("metadata", "namespace"), text("metadata", "uid"), text("__fieldManager")];
  return { ...place, object: { apiVersion, kind, name, namespace, uid, manager, patch, manifest: inputs } };
}

export function readExport(file: string): PulumiExport {
  const deployment = readDeployment(file);
  refuseUnfinished(file, deployment);
  const reveal = revealer(file, deployment);
  // Resources that are only read, and Pulumi's own, hold nothing to take over.
  const managed = deployment.resources.filter(
    ({ external, type }) => !external && !/^pulumi:(pulumi|providers):/.test(type),
  );
  const isOurs = ({ type, custom }: ExportedResource): boolean => !custom || /^(kubernetes|random|tls):/.test(type);
  const [, stack = "", project = ""] = /^urn:pulumi:(.*?)::(.*?)::/.exec(deployment.resources[0]?.urn ?? "") ?? [];
  const data = (fields: unknown, { custom }: ExportedResource): Fields =>
    custom ? (reveal(fields ?? {}) as Fields) : {};
  return {
    stack,
    project,
    resources: managed.filter(isOurs).map((one) => toInherited(one, data(one.inputs, one), data(one.outputs, one))),
    others: managed.filter((one) => !isOurs(one)).map(({ type, urn }) => `${type} ${nameIn(urn)}`),
  };
}
