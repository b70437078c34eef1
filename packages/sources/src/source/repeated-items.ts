import { type Fields, getField, isRecord, mapFields, sameData } from "@keelson/core";

// Helm 3 and client-side `kubectl apply` take a list that has one key twice, and charts count on that to let a value
// override a default. Server-side apply refuses it.

/** The lists of a pod or a container in which the same item twice means no more than once. */
const SETS = ["imagePullSecrets", "volumes", "volumeMounts", "ports", "hostAliases"];

/** The last value of a variable counts. An earlier one goes, unless a variable up to the next refers to it. */
function withoutOverridden(env: readonly unknown[]): unknown[] {
  return env.filter((variable, index) => {
    const name = getField(variable, "name");
    const next = env.findIndex((other, at) => at > index && getField(other, "name") === name);
    const mayRefer = (other: unknown): boolean => {
      const value = getField(other, "value") ?? "";
      return typeof value !== "string" || value.includes(`$(${String(name)})`);
    };
    return typeof name !== "string" || next < 0 || env.slice(index + 1, next + 1).some(mayRefer);
  });
}

function cleaned(value: unknown, key: string): unknown {
  if (isRecord(value)) return mapFields(value, cleaned);
  if (!Array.isArray(value)) return value;
  if (key === "env") return withoutOverridden(value);
  if (SETS.includes(key))
    return value.filter((item, index) => value.findIndex((other) => sameData(other, item)) === index);
  return /^(initC|c)ontainers$/.test(key) ? value.map((item) => cleaned(item, "")) : value;
}

/** A built-in workload without the repeated items that make no difference to its pods. Any other object is returned as it is. */
export function withoutRepeatedItems<T extends Fields>(object: T): T {
  const isWorkload =
    ["apps/v1", "batch/v1"].includes(object.apiVersion as string) ||
    (object.apiVersion === "v1" && object.kind === "Pod");
  const spec = isWorkload ? cleaned(object.spec, "spec") : object.spec;
  return sameData(spec, object.spec) ? object : { ...object, spec };
}
