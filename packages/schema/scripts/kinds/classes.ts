import { block } from "../../src/codegen/syntax";
import { outputType } from "../../src/codegen/type-text";
import { inNamespaces, ownName, type TypedObject } from "./model";

const commonFields = ["apiVersion", "kind", "metadata", "spec", "status"];

function classLines({ name, kind, fields, doc }: TypedObject, suffix: "" | "Patch"): string[] {
  const own = ownName(name) + suffix;
  const names = fields.map((field) => field.name);
  const definition = JSON.stringify({
    apiVersion: kind!.apiVersion,
    kind: kind!.kind,
    fields: names.filter((field) => !commonFields.includes(field)),
    ...(suffix && { patch: true }),
  });
  const args = names.includes("status") ? `Omit<inputs.${name}${suffix}, "status">` : `inputs.${name}${suffix}`;
  const options = `CustomResourceOptions<outputs.${name}>`;
  return [
    ...(suffix ? [`/** Owns only the fields that it declares, on someone else's ${ownName(name)}. */`] : doc),
    ...block(`export class ${own} extends KindResource`, [
      `static { this.define(${definition}); }`,
      `declare static isInstance: (value: unknown) => value is ${own};`,
      ...fields.flatMap((field) => [
        ...(suffix || field.name === "metadata" ? [] : field.doc),
        `declare readonly ${field.name}: Output<${outputType(field.shape, (shape) => `outputs.${shape.name}`)}>;`,
      ]),
      // With these fields, every class fits the type that Pulumi programs call pulumi.CustomResource.
      ...["spec", "status"]
        .filter((field) => !names.includes(field))
        .map((field) => `declare readonly ${field}: never;`),
      `constructor(name: string, args?: ${own}Args, opts?: ${options}) { super(name, args, opts); }`,
    ]),
    `/** The arguments of ${own}. */`,
    `export interface ${own}Args extends ${args} {}`,
  ];
}

const valueAndType = (name: string, target: string, parameters = "", args = ""): string[] => [
  `export const ${name}: typeof ${target} = ${target};`,
  `export type ${name}${parameters} = ${target}${args};`,
];

/** The hand-written names that Pulumi keeps among the generated ones. */
const handWritten = {
  apiextensions: [
    ...["CustomResource", "CustomResourcePatch"].flatMap((name) => [
      ...valueAndType(name, `custom.${name}`, "<Spec = any, Status = any>", "<Spec, Status>"),
      `export type ${name}Args<Spec = any> = custom.${name}Args<Spec>;`,
    ]),
    "export type CustomResourceGetOptions = custom.CustomResourceGetOptions;",
  ],
  "core.v1": valueAndType("ServiceSpecType", "enums.core.v1.ServiceSpecType"),
};

/** The classes at Pulumi's paths, and flat for the preferred version of each kind. */
export function classesFile(objects: TypedObject[]): string[] {
  const kinds = objects.filter(({ kind }) => kind);
  const preferred = kinds.filter(
    ({ name }) => kinds.find((other) => ownName(other.name) === ownName(name))!.name === name,
  );
  return [
    'import type { CustomResourceOptions, Output } from "@keelson/core";',
    'import * as custom from "../custom-resource";',
    'import { KindResource } from "../kind-resource";',
    'import * as enums from "../types/enums";',
    'import type * as inputs from "./input";',
    'import type * as outputs from "./output";',
    ...inNamespaces(kinds, (kind) => [...classLines(kind, ""), ...classLines(kind, "Patch")], handWritten),
    ...preferred.flatMap(({ name }) =>
      [name, `${name}Patch`].flatMap((path) => [
        `export import ${ownName(path)} = ${path};`,
        `export type ${ownName(path)}Args = ${path}Args;`,
      ]),
    ),
  ];
}
