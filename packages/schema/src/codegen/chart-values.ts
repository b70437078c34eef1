import { listAt } from "@keelson/data";
import { type JsonObject, dig, isObject, textAt } from "../json";
import { quote } from "./syntax";

/** What a chart's files say of its values. */
export interface ChartFacts {
  name: string;
  version: string;
  description: string;
  defaults: JsonObject;
  comment(path: readonly string[]): string | undefined;
  /** The chart's `values.schema.json`. */
  schema: unknown;
  /** The paths of values that the chart's templates name. */
  references: readonly (readonly string[])[];
  subcharts: ReadonlyMap<string, ChartFacts>;
}

/** What a value may be: any of these alternatives or, with none, anything. */
export interface ValueType {
  scalars: string[];
  item?: ValueType | undefined;
  /** The value as a map. With `rest`, it takes other keys too. */
  object?: { fields: Map<string, ValueType>; rest: ValueType | undefined } | undefined;
  description?: string | undefined;
  default?: unknown;
}

/** What one chart says about one path of the values. A subchart's values are described by its parent too. */
interface View {
  chart: ChartFacts;
  path: string[];
  schemas: unknown[];
  /** The chart's references that lead to this path or below it. */
  references: ChartFacts["references"];
}

const ANY: ValueType = { scalars: [] };
/** The depth at which types end. A schema may refer to itself, or hold all of Kubernetes' types. */
const DEEPEST = 12;
const SCALARS = new Map([
  ["string", "string"],
  ["number", "number"],
  ["integer", "number"],
  ["boolean", "boolean"],
]);
const NUMBER_OR_TEXT = /^(cpu|memory|max(Unavailable|Surge)|minAvailable|targetPort)$/;
/** Matches keys whose empty default text often means a number that is not set. */
const UNSET_NUMBER = /(port|count|replicas|seconds|limit|size|user|group|id|percentage|timeout)$/i;

/** A schema and all that it includes or offers. What it refers to in another file allows anything. */
function flatten(schema: unknown, root: unknown, seen = new Set<unknown>()): JsonObject[] {
  if (!isObject(schema) || seen.has(schema)) return [];
  seen.add(schema);
  const reference = textAt(schema, "$ref");
  const steps = reference
    ?.split("/")
    .slice(1)
    .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
  const target = reference?.startsWith("#") && steps ? dig(root, ...steps) : undefined;
  const parts = [
    target,
    schema.then,
    schema.else,
    ...["allOf", "anyOf", "oneOf"].flatMap((key) => listAt(schema, key)),
  ];
  return [
    reference && !target ? { ...schema, additionalProperties: true } : schema,
    ...parts.flatMap((part) => flatten(part, root, seen)),
  ];
}

const schemasIn = ({ chart, schemas }: View): JsonObject[] =>
  schemas.flatMap((schema) => flatten(schema, chart.schema));

const rootView = (chart: ChartFacts): View => ({
  chart,
  path: [],
  schemas: [chart.schema],
  references: chart.references,
});

function into(view: View, key: string): View[] {
  const { chart, path, references } = view;
  const subchart = path.length === 0 ? chart.subcharts.get(key) : undefined;
  const schemas = schemasIn(view).flatMap((schema) => dig(schema, "properties", key) ?? []);
  const own = {
    chart,
    path: [...path, key],
    schemas,
    references: references.filter((one) => one[path.length] === key),
  };
  return subchart ? [own, rootView(subchart)] : [own];
}

function keysIn(view: View): string[] {
  const { chart, path, references } = view;
  const keys = (value: unknown): string[] => Object.keys(isObject(value) ? value : {});
  return [
    ...keys(dig(chart.defaults, ...path)),
    ...schemasIn(view).flatMap((schema) => keys(schema.properties)),
    ...references.flatMap((one) => one[path.length] ?? []),
    ...(path.length === 0 ? [...chart.subcharts.keys(), "global"] : []),
  ];
}

function declaredScalars(schemas: readonly JsonObject[]): string[] {
  const constants = (schema: JsonObject): unknown[] => ("const" in schema ? [schema.const] : listAt(schema, "enum"));
  // A type without alternatives of its own is narrowed by those that it lists.
  const isNarrowed = (schema: JsonObject): boolean =>
    constants(schema).length > 0 ||
    ["oneOf", "anyOf"].some(
      (key) => key in schema && listAt(schema, key).every((one) => isObject(one) && constants(one).length > 0),
    );
  return schemas.flatMap((schema) => [
    ...constants(schema).flatMap((value) =>
      typeof value === "string" ? [quote(value)] : typeof value === "object" ? [] : [String(value)],
    ),
    ...(isNarrowed(schema) ? [] : [schema.type].flat().flatMap((type) => SCALARS.get(String(type)) ?? [])),
  ]);
}

function inferredScalars(value: unknown, key = ""): string[] {
  const type = typeof value === "bigint" ? "number" : SCALARS.get(typeof value);
  if (!type) return [];
  return NUMBER_OR_TEXT.test(key) || (value === "" && UNSET_NUMBER.test(key)) ? ["string", "number"] : [type];
}

/** What a part of the schema alone describes: the items of a list, or the other keys of a map. */
function partType(views: readonly View[], pick: (schema: JsonObject) => unknown[], depth: number): ValueType {
  const inner = views.map((view) => ({
    ...view,
    path: [...view.path, "*"],
    references: [],
    schemas: schemasIn(view).flatMap(pick),
  }));
  return typeAt(inner, true, depth + 1);
}

/** @param passedOn whether a template takes a value around it as a whole, as `toYaml` does, so that any key counts */
function typeAt(views: readonly View[], passedOn: boolean, depth: number): ValueType {
  if (depth > DEEPEST) return ANY;
  const schemas = views.flatMap(schemasIn);
  const value = views
    .map(({ chart, path }) => dig(chart.defaults, ...path))
    .find((one) => one !== undefined && one !== null);
  const types = schemas.flatMap(({ type }) => [type ?? []].flat());
  const scalars = declaredScalars(schemas);
  const isDeclared = types.length + scalars.length > 0;
  const keys = [...new Set(views.flatMap(keysIn))];
  const isList = isDeclared ? types.includes("array") : Array.isArray(value);
  const isMap = isDeclared ? types.includes("object") : isObject(value) || (value === undefined && keys.length > 0);
  const comments = views.map(
    (view) =>
      schemasIn(view)
        .map((schema) => textAt(schema, "description"))
        .find(Boolean) ?? view.chart.comment(view.path),
  );
  const key = views[0]?.path.at(-1);
  const type: ValueType = {
    scalars: [...new Set(isDeclared ? scalars : inferredScalars(value, key))],
    item: isList ? partType(views, (schema) => [schema.items], depth) : undefined,
    description: comments.find(Boolean),
    default: value ?? schemas.find((schema) => "default" in schema)?.default,
  };
  if (!isMap) return type;

  const isWhole =
    passedOn ||
    key === "global" ||
    views.some(({ path, references }) => references.some(({ length }) => length === path.length));
  const others = (schema: JsonObject): unknown[] => [
    schema.additionalProperties,
    ...Object.values(isObject(schema.patternProperties) ? schema.patternProperties : {}),
  ];
  const stated = schemas.flatMap(others).filter((one) => one !== undefined);
  const isOpen =
    stated.length > 0
      ? stated.some(Boolean)
      : isWhole || keys.length === 0 || (isObject(value) && Object.keys(value).length === 0 && depth > 0);
  const fields = new Map(
    keys.map((name) => [
      name,
      typeAt(
        views.flatMap((view) => into(view, name)),
        isWhole,
        depth + 1,
      ),
    ]),
  );
  const rest = !isOpen ? undefined : fields.size > 0 ? ANY : partType(views, others, depth);
  return { ...type, object: { fields, rest } };
}

/** The type of a chart's values: as its schema has it, and where that is silent as its defaults and templates suggest. */
export function valuesType(chart: ChartFacts): ValueType {
  return typeAt([rootView(chart)], false, 0);
}
