/** The types that hold no fields. */
export type Scalar =
  "string" | "boolean" | "int32" | "int64" | "number" | "int-or-string" | "quantity" | "time" | "bytes" | "any";

/** What a value may be. Built-in kinds and CRDs are both read into this, so that each tool is written once. */
export type Shape = (ScalarShape | ListShape | MapShape | ObjectShape) & {
  /** A CRD's schema of the value, for its keywords such as `minimum` and `pattern`. */
  constraints?: unknown;
};

export interface ScalarShape {
  type: Scalar;
  allowed?: readonly unknown[] | undefined;
  /** The known values of the field. A later Kubernetes version may add more. */
  known?: readonly string[] | undefined;
}

export interface ListShape {
  type: "list";
  item: Shape;
  /** The fields that identify an item. Empty for a set. */
  keys?: readonly string[] | undefined;
}

export interface MapShape {
  type: "map";
  item: Shape;
}

export interface ObjectShape {
  type: "object";
  /** A built-in type's name, such as `core.v1.Container`. */
  name?: string;
  readonly fields: ReadonlyMap<string, Field>;
  /** Whether other fields are kept too. */
  open?: boolean;
  /** What a value of this type may be instead of an object. */
  or?: "boolean" | "list";
}

export interface Field {
  shape: Shape;
  required: boolean;
  deprecated?: boolean | undefined;
  nullable?: boolean | undefined;
  default?: unknown;
  /** A CRD's own text. That of built-in fields is looked up when needed. */
  description?: string | undefined;
}

/** The shape inside any lists and maps. */
export function innermost(shape: Shape): ScalarShape | ObjectShape {
  return shape.type === "list" || shape.type === "map" ? innermost(shape.item) : shape;
}

/** The field that a path of field names leads to, through lists and maps. */
export function fieldAt(root: Shape, names: readonly string[]): Field | undefined {
  let field: Field | undefined = { shape: root, required: false };
  for (const name of names) {
    const owner = innermost(field.shape);
    field = owner.type === "object" ? owner.fields.get(name) : undefined;
    if (!field) return undefined;
  }
  return field;
}

/** A short name for the reader, such as `Container[]`. */
export function shapeLabel(shape: Shape): string {
  if (shape.type === "list") return `${shapeLabel(shape.item)}[]`;
  if (shape.type === "map") return `map<${shapeLabel(shape.item)}>`;
  if (shape.type === "object") return shape.name?.split(".").at(-1) ?? "object";
  return shape.type;
}
