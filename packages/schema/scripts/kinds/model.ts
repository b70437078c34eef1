import { fieldsFile, kindsFile, type Descriptions } from "../../src/catalogue/files";
import { typeDescriptions } from "../../src/catalogue/descriptions";
import { fixedValues } from "../../src/catalogue/fixed-values";
import { lastValue, lifespan } from "../../src/catalogue/format";
import { oldestTypedMinor, findSuccessor, typedKinds, type BuiltInKind } from "../../src/catalogue/kinds";
import { isRequired } from "../../src/catalogue/required";
import { typeShape } from "../../src/catalogue/shapes";
import { block, docComment } from "../../src/codegen/syntax";
import { innermost, type Shape } from "../../src/shape";

export interface TypedField {
  name: string;
  shape: Shape;
  required: boolean;
  doc: string[];
}

/** One interface for all the versions that have classes: it has every field that any of them has. */
export interface TypedObject {
  /** The type's name, such as `apps.v1.Deployment`. */
  name: string;
  fields: TypedField[];
  doc: string[];
  kind: BuiltInKind | undefined;
}

const firstSentence = (text: string | undefined): string | undefined => text?.split(/(?<=\.) /)[0];

function kindTags(kind: BuiltInKind): string[] {
  const successor = kind.removed === undefined ? undefined : findSuccessor(kind, kindsFile().last);
  const remedy = successor ? ` Use ${successor.type}.` : "";
  return [
    ...(kind.since > kindsFile().first ? [`@since Kubernetes 1.${kind.since}`] : []),
    ...(kind.removed === undefined ? [] : [`@deprecated Removed in Kubernetes 1.${kind.removed}.${remedy}`]),
  ];
}

function typedFields(type: string, kind: BuiltInKind | undefined, descriptions: Descriptions): TypedField[] {
  const texts = typeDescriptions(descriptions, type);
  const entries = Object.entries(fieldsFile().types[type] ?? {});
  const lives = entries.map(([, timeline]) => lifespan(timeline));
  const typeSince = Math.min(...lives.map(({ since }) => since));
  const typeRemoved = Math.max(...lives.map(({ removed }) => removed ?? Infinity));

  return entries.flatMap(([name, timeline]): TypedField[] => {
    const { since, removed = Infinity } = lifespan(timeline);
    if (removed <= oldestTypedMinor) return [];
    const facts = lastValue(timeline);
    const dropped = removed < typeRemoved;
    const tags = [
      ...(since > typeSince ? [`@since Kubernetes 1.${since}`] : []),
      ...(dropped ? [`@deprecated Removed in Kubernetes 1.${removed}.`] : facts.deprecated ? ["@deprecated"] : []),
    ];
    if (kind && (name === "apiVersion" || name === "kind")) {
      return [{ name, shape: { type: "string", allowed: [kind[name]] }, required: false, doc: [] }];
    }
    // A field that only some of the versions have can't be required, or the others could not be written for.
    const everywhere = !dropped && since <= Math.max(typeSince, oldestTypedMinor);
    const required = everywhere && isRequired(type, name, facts, timeline) && !(kind && name === "metadata");
    // client-node has no text for a field that holds one object, so the first sentence about its type is used.
    const full = texts[name] ?? firstSentence(typeDescriptions(descriptions, facts.type)[""]);
    // Every compilation reads all of this text, and few programs use an unstable version. `explain` has the rest.
    const text = /\.v\d+(alpha|beta)/.test(type) ? firstSentence(full) : full;
    return [
      {
        name,
        shape: typeShape(facts.type, kindsFile().last, undefined, fixedValues(type, name)),
        required,
        doc: docComment(text, tags),
      },
    ];
  });
}

/** The name of the type inside a field, if it holds objects. */
export function objectTypeOf(field: TypedField): string | undefined {
  const shape = innermost(field.shape);
  return shape.type === "object" ? shape.name : undefined;
}

/** The kinds that have classes, and every type that they reach. */
export function typedObjects(descriptions: Descriptions): TypedObject[] {
  const kinds = new Map(typedKinds().map((kind) => [kind.type, kind]));
  const names = new Set(kinds.keys());
  const objects: TypedObject[] = [];
  // The set grows while it is walked.
  for (const name of names) {
    const [kind, texts] = [kinds.get(name), typeDescriptions(descriptions, name)];
    const fields = typedFields(name, kind, descriptions);
    objects.push({ name, kind, fields, doc: docComment(texts[""], kind ? kindTags(kind) : []) });
    for (const inner of fields.map(objectTypeOf)) if (inner) names.add(inner);
  }
  return objects;
}

/** The last part of a type's name. */
export const ownName = (name: string): string => name.split(".").at(-1)!;

/** Puts each object's lines in the namespaces `group.version`. `extras` are more lines, by namespace. */
export function inNamespaces(
  objects: TypedObject[],
  linesOf: (object: TypedObject) => string[],
  extras: Record<string, string[]> = {},
): string[] {
  const under = (prefix: string, depth: number): string[] => {
    const members = objects.filter(({ name }) => name.startsWith(prefix));
    const children = [...new Set(members.map(({ name }) => name.split(".")[depth]!))].sort();
    const lines =
      depth === 2
        ? members.flatMap(linesOf)
        : children.flatMap((child) => block(`export namespace ${child}`, under(`${prefix}${child}.`, depth + 1)));
    return [...lines, ...(extras[prefix.slice(0, -1)] ?? [])];
  };
  return under("", 0);
}
