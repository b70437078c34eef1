import { block, propertyName } from "../../src/codegen/syntax";
import { inputType, outputType, type Namer } from "../../src/codegen/type-text";
import { inNamespaces, objectTypeOf, ownName, type TypedField, type TypedObject } from "./model";

const plainName: Namer = (shape) => shape.name!;
const patchName: Namer = (shape) => `${shape.name}Patch`;

function inputLines(field: TypedField, nameOf: Namer, required: boolean): string[] {
  const type = inputType(field.shape, nameOf, required ? "" : " | undefined");
  const pulumiSpelling = field.name.startsWith("x-kubernetes-") ? [field.name.replaceAll("-", "_")] : [];
  return [field.name, ...pulumiSpelling].map((name) => `${propertyName(name)}${required ? "" : "?"}: ${type};`);
}

/** The types that have a required field at some depth. The others serve as their own patches. */
function demandingTypes(objects: TypedObject[]): Set<string | undefined> {
  const demanding = new Set<string | undefined>();
  for (let size = -1; size !== demanding.size;) {
    size = demanding.size;
    for (const { name, fields } of objects) {
      if (fields.some((field) => field.required || demanding.has(objectTypeOf(field)))) demanding.add(name);
    }
  }
  return demanding;
}

/** `types.input`: the only copy of the hover text, which is most of what the compiler has to read. */
export function inputFile(objects: TypedObject[]): string[] {
  const demanding = demandingTypes(objects);
  const linesOf = ({ name, fields, doc }: TypedObject): string[] => {
    const own = ownName(name);
    const members = fields.flatMap((field) => [...field.doc, ...inputLines(field, plainName, field.required)]);
    const patchMembers = fields.flatMap((field) => inputLines(field, patchName, false));
    return [
      ...doc,
      ...block(`export interface ${own}`, members),
      ...(demanding.has(name)
        ? block(`export interface ${own}Patch extends Documented<${own}>`, patchMembers)
        : [`export type ${own}Patch = ${own};`]),
    ];
  };
  return [
    'import type { Input } from "@keelson/core";',
    'import type { Documented } from "../documented";',
    ...inNamespaces(objects, linesOf),
  ];
}

/** `types.output`. As in Pulumi, no field is optional, so that property lifting needs no `?.`. */
export function outputFile(objects: TypedObject[]): string[] {
  const linesOf = ({ name, fields }: TypedObject): string[] => [
    ...block(
      `export interface ${ownName(name)} extends Documented<inputs.${name}>`,
      fields.map((field) => `${propertyName(field.name)}: ${outputType(field.shape, plainName)};`),
    ),
    `export type ${ownName(name)}Patch = ${ownName(name)};`,
  ];
  return [
    'import type { Documented } from "../documented";',
    'import type * as inputs from "./input";',
    ...inNamespaces(objects, linesOf),
  ];
}
