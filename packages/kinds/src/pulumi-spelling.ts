import { Output, derive, isRecord, mapFields, setField, type Fields } from "@keelson/core";

type Respell = (value: unknown) => unknown;

/** Lets a change pass through lists, and wait for promises and Outputs. */
function eachRecord(change: (record: Fields) => Fields): Respell {
  const respell: Respell = (value) => {
    if (Output.isInstance(value) || value instanceof Promise) return derive(value, respell);
    if (Array.isArray(value)) return value.map(respell);
    return isRecord(value) ? change(value) : value;
  };
  return respell;
}

const under = (key: string, inner: Respell): Respell =>
  eachRecord((record) => (key in record ? { ...record, [key]: inner(record[key]) } : record));

const holdsSchemas = new Set(["items", "additionalItems", "additionalProperties", "allOf", "anyOf", "oneOf", "not"]);
const namesSchemas = new Set(["properties", "patternProperties", "definitions", "dependencies"]);

// Only keywords are renamed. The names under `properties` and the data under `default` are the user's own.
const schema: Respell = eachRecord((record) => {
  const result: Fields = {};
  for (const [key, value] of Object.entries(record)) {
    if (value === undefined) continue;
    const inner = holdsSchemas.has(key) ? schema(value) : namesSchemas.has(key) ? schemasByName(value) : value;
    setField(result, key.startsWith("x_kubernetes_") ? key.replaceAll("_", "-") : key, inner);
  }
  return result;
});
const schemasByName = eachRecord((record) => mapFields(record, schema));

/** A CRD's arguments, with Pulumi's `x_kubernetes_…` keywords spelled as the server knows them. */
export const respellCrd = under("spec", under("versions", under("schema", under("openAPIV3Schema", schema))));
