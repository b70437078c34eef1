import { builtInKind } from "../catalogue/kinds";
import type { JsonObject } from "../json";
import type { ObjectShape, Scalar, Shape } from "../shape";
import { walk } from "../validate/walk";
import { samples } from "./samples";

const placeholders: Record<Scalar, unknown> = {
  any: {},
  boolean: true,
  bytes: "ZXhhbXBsZQ==",
  int32: 1,
  int64: 1,
  "int-or-string": 1,
  number: 1,
  quantity: "1",
  string: "example",
  time: "2030-01-01T00:00:00.000000Z",
};

function skeleton(shape: Shape): unknown {
  if (shape.type === "list") return [skeleton(shape.item)];
  if (shape.type === "map") return {};
  if (shape.type !== "object") return shape.allowed?.[0] ?? placeholders[shape.type];
  const wanted = [...shape.fields].filter(([name, field]) => (field.required && name !== "status") || name === "spec");
  return Object.fromEntries(wanted.map(([name, field]) => [name, skeleton(field.shape)]));
}

/** A small object of a kind: our own sample where it fits this version, else just the required fields. */
export function exampleObject(apiVersion: string, kind: string, shape: ObjectShape): JsonObject {
  const builtIn = builtInKind(apiVersion, kind);
  const sample = builtIn && (samples[`${builtIn.group}/${kind}`] ?? samples[kind]);
  const fits = sample && walk(sample, shape, { partial: false, isUnknown: () => false }).length === 0;
  const fields = fits ? sample : (skeleton(shape) as JsonObject);
  return { ...fields, apiVersion, kind, metadata: { name: "example", ...(fields.metadata as JsonObject) } };
}
