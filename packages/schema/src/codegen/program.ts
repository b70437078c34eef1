import { builtInKind, lastMinor, typedKinds } from "../catalogue/kinds";
import { isObject, textAt, type JsonObject } from "../json";
import type { Finding } from "../validate/finding";
import { validateObject } from "../validate/object";
import { type SecretSetting, linkObjects, moveSecretsToConfig } from "./links";
import { literal } from "./literal";
import { claimName, quote } from "./syntax";

/** A whole program, and the errors in the objects that it was written from. */
export interface WrittenProgram {
  text: string;
  findings: (Finding & { index: number })[];
  settings: SecretSetting[];
}

/** The class of a kind as a program names it: `Deployment`, or `autoscaling.v1.HorizontalPodAutoscaler`. */
function findClass(apiVersion: string, kind: string): string | undefined {
  const versions = typedKinds().filter((typed) => typed.kind === kind);
  const position = versions.findIndex((typed) => typed.apiVersion === apiVersion);
  return position === 0 ? kind : versions[position]?.type;
}

function constructorArguments(object: JsonObject, typed: boolean, logicalName: string): JsonObject {
  const { apiVersion, kind, metadata, ...fields } = object;
  const { name, ...unnamed } = isObject(metadata) ? metadata : ({} as JsonObject);
  const kept =
    name === logicalName
      ? Object.values(unnamed).some((value) => value !== undefined)
        ? unnamed
        : undefined
      : metadata;
  // The server ignores the status of a built-in object that is applied, so the classes take none.
  return typed ? { metadata: kept, ...fields, status: undefined } : { apiVersion, kind, metadata: kept, ...fields };
}

interface Statement {
  constructor: string;
  logicalName: string;
  isTyped: boolean;
}

function planStatements(
  objects: readonly JsonObject[],
  findings: WrittenProgram["findings"],
): Map<JsonObject, Statement> {
  const namesByType = new Map<string, Set<string>>();
  const statements = objects.map((object, index): [JsonObject, Statement] => {
    const [apiVersion, kind] = [String(object.apiVersion), String(object.kind)];
    const builtIn = builtInKind(apiVersion, kind);
    const className = findClass(apiVersion, kind);
    const version = builtIn && className ? `1.${lastMinor(builtIn)}` : undefined;
    const errors = validateObject(object, { version }).filter(({ severity }) => severity === "error");
    for (const error of errors) findings.push({ ...error, index });
    // An object that doesn't fit its class is kept exactly as it is, in the class that takes any fields.
    const fitting = errors.length === 0 ? className : undefined;

    const taken = namesByType.get(`${apiVersion}/${kind}`) ?? new Set<string>();
    namesByType.set(`${apiVersion}/${kind}`, taken);
    const name = textAt(object, "metadata", "name") ?? kind.toLowerCase();
    const namespace = textAt(object, "metadata", "namespace");
    const logicalName = claimName(taken.has(name) && namespace ? `${namespace}/${name}` : name, taken);
    return [object, { constructor: fitting ?? "CustomResource", logicalName, isTyped: fitting !== undefined }];
  });
  return new Map(statements);
}

/**
 * A program that declares these objects, in order, and runs as the stack `stackName`.
 * @param live the objects that come from a cluster. They are changed: they refer to each other by Outputs, and read
 * secrets from the config
 */
export function programFor(
  objects: readonly JsonObject[],
  stackName: string,
  live: readonly JsonObject[] = [],
): WrittenProgram {
  const findings: WrittenProgram["findings"] = [];
  const planned = planStatements(objects, findings);
  const settings = moveSecretsToConfig(live);
  const { ordered, variables } = linkObjects(live);

  const statements = [...new Set([...ordered, ...objects])].map((object) => {
    const { constructor, logicalName, isTyped } = planned.get(object)!;
    const head = `${variables.has(object) ? `const ${variables.get(object)} = ` : ""}new ${constructor}(${quote(logicalName)}`;
    const args = literal(constructorArguments(object, isTyped, logicalName), head.length + 4);
    return args === "{}" ? `${head});` : `${head}, ${args});`;
  });

  const hasConfig = settings.length > 0;
  const classes = [...planned.values()].map(({ constructor }) => constructor.split(".")[0]!);
  const names = [...new Set([...classes, ...(hasConfig ? ["Config"] : []), "run"])].sort();
  const list =
    names.join(", ").length < 90 ? ` ${names.join(", ")} ` : `\n${names.map((name) => `  ${name},\n`).join("")}`;
  const parts = [
    `import {${list}} from "keelson";`,
    ...(hasConfig ? ["const config = new Config();"] : []),
    ...statements,
    `run({ name: ${quote(stackName)} });`,
  ];
  return { text: parts.join("\n\n"), findings, settings };
}
