import type { Cluster } from "@keelson/cluster";
import type { Path } from "@keelson/core";

/** A part of the server's OpenAPI v3 document, with its references followed on demand. */
export interface Schema {
  name?: string;
  type?: string;
  format?: string;
  enum?: unknown[];
  required?: string[];
  fields: string[];
  /** The schema of a field, of a list's item, or of a map's value. */
  at(step: string | number): Schema | undefined;
  isMap: boolean;
}

function toSchema(raw: any, all: any, name?: string): Schema {
  const reference = (raw.$ref ?? raw.allOf?.[0]?.$ref)?.split("/").pop();
  if (reference) return toSchema(all[reference], all, reference.split(".").pop());
  const { properties = {}, items, additionalProperties: values } = raw;
  const at = (step) => {
    const inner = typeof step === "number" ? items : (properties[step] ?? values);
    return inner && toSchema(inner, all);
  };
  const format = raw["x-kubernetes-int-or-string"] ? "int-or-string" : raw.format;
  return { ...raw, format, name, fields: Object.keys(properties), at, isMap: Boolean(values) };
}

/** A kind's schema as the server publishes it. Resolves to undefined while it doesn't. */
export async function publishedSchema(cluster: Cluster, apiVersion: string, kind: string) {
  const path = `/openapi/v3/${apiVersion === "v1" ? "api" : "apis"}/${apiVersion}`;
  const all = (await cluster.request<any>({ method: "GET", path }).catch(() => undefined))?.components.schemas ?? {};
  const found = Object.values<any>(all).find((one) =>
    one["x-kubernetes-group-version-kind"]?.some((named) => named.kind === kind),
  );
  return found && toSchema(found, all);
}

export const schemaAt = (root: Schema | undefined, path: Path) => path.reduce((one, step) => one?.at(step), root);

// No manifest can set `ephemeralContainers`, which has a subresource of its own.
const METADATA = ["labels", "annotations"];

/** The fields that hold a scalar, a list of scalars or a map of them. A list of objects is entered at its first item. */
export function leafFields(schema: Schema, path: Path = [], around: string[] = []): Path[] {
  if (schema.name && around.includes(schema.name)) return [];
  const inside = (step) => leafFields(schema.at(step)!, [...path, step], [...around, schema.name ?? ""]);
  if (schema.name === "ObjectMeta") return METADATA.map((field) => [...path, field]);
  if (schema.type === "array" && schema.at(0)!.fields.length > 0) return inside(0);
  if (schema.isMap && schema.at("alpha")!.fields.length > 0) return inside("alpha");
  if (schema.fields.length === 0) return [path];
  const isWhole = schema.fields.includes("metadata");
  return schema.fields
    .filter((one) => !(isWhole && ["apiVersion", "kind", "status"].includes(one)) && one !== "ephemeralContainers")
    .flatMap(inside);
}

/** By the field's name: values that few other fields would take. */
const PARTICULAR: [RegExp, unknown[]][] = [
  [/^image$/, ["localhost/web:latest", "localhost/web:2"]],
  [/^url$/i, ["https://127.0.0.1:1/alpha", "https://127.0.0.1:1/beta"]],
  [/^schedule$/, ["0 4 1 1 *", "0 5 1 1 *"]],
  [/^timeZone$/, ["Europe/Oslo", "Asia/Tokyo"]],
  [/expression$|^rule$/i, ["true", "false", "'alpha'", "'beta'"]],
  [/cidrs?$|Ranges$/i, ["198.18.0.0/24", "198.18.1.0/24"]],
  [/^except$/, ["198.18.0.0/28", "198.18.0.16/28"]],
  [/^ip$|IPs?$|^addresses$|^nameservers$/, ["192.0.2.1", "192.0.2.2"]],
  [/^(apiVersions?|version|\w+ReviewVersions)$/, ["v1", "v1beta1"]],
  [/^expirationSeconds$/, [3600, 7200]],
  [/^(fieldPath)$/, ["metadata.name", "metadata.namespace"]],
  [/^nodePort$/, [30001, 30002]],
  [/^healthCheckNodePort$/, [30003, 30004]],
  [/^divisor$/, ["1m", "1"]],
  [/^(registry|monitors|targetPortal)$/, ["127.0.0.1:1", "127.0.0.1:2"]],
  [/^iqn$/, ["iqn.2001-04.com.example:a", "iqn.2001-04.com.example:b"]],
  [/^diskURI$/, ["https://127.0.0.1/a.vhd", "https://127.0.0.1/b.vhd"]],
  [/^jsonPath$/, [".spec.alpha", ".spec.beta"]],
  [/^mountPath$|^devicePath$/, ["/one", "/two"]],
  [/^sideEffects$/, ["None", "NoneOnDryRun"]],
  [/^(port|number)$/, [8080, 8081]],
  [/^verbs$/, ["get", "list"]],
  [/^(kind|listKind)$/, ["ServiceAccount", "User", "Group", "Role", "ClusterRole", "Alpha", "Beta"]],
  [/^operator$/, ["In", "NotIn", "Exists", "Equal"]],
  [/^(max(Surge|Unavailable)|minAvailable)$/, [1, "50%"]],
  [/^nonResourceURLs$/, ["/alpha", "/beta"]],
];
const TEXTS = [
  "alpha",
  "beta",
  "example.com/alpha",
  "example.com/beta",
  "/alpha",
  "/beta",
  "a.b.example",
  "c.d.example",
];
const KEYS = ["alpha", "memory", "storage"];

/** Values that a field may take. The server is asked which it does. */
export function candidates(schema: Schema, name: string): unknown[] {
  if (schema.type === "array") return candidates(schema.at(0)!, name).map((item) => [item]);
  if (schema.isMap)
    return KEYS.flatMap((key) =>
      candidates(schema.at(key)!, "")
        .slice(0, 2)
        .map((value) => ({ [key]: value })),
    );
  if (schema.fields.length > 0) {
    const required = (schema.required ?? []).map((field) => [field, candidates(schema.at(field)!, field)[0]]);
    return [Object.fromEntries(required)];
  }
  if (schema.enum) return schema.enum.filter(Boolean);
  const particular = PARTICULAR.find(([pattern]) => pattern.test(name))?.[1] ?? [];
  if (schema.name === "Quantity" || /quantity$/i.test(name)) return ["2000m", "3072Mi"];
  if (/Time$/.test(schema.name ?? "")) return ["2030-01-01T00:00:00.000000Z", "2031-01-01T00:00:00.000000Z"];
  if (schema.format === "int-or-string") return [...particular, 8080, 8081];
  if (schema.format === "byte") return ["YWxwaGE=", "YmV0YQ=="];
  if (schema.type === "boolean") return [true, false];
  if (schema.type === "integer" || schema.type === "number") return [...particular, 2, 3, 1, 0, 700, 800];
  return schema.type === "string" ? [...particular, ...TEXTS] : [{ alpha: 1 }, { beta: 2 }];
}
