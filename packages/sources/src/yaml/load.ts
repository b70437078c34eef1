import {
  KeelsonError,
  Output,
  afterExpansion,
  getDeclaration,
  derive,
  fieldOutput,
  getField,
  isRecord,
  setField,
  type CustomResourceOptions,
  type Fields,
  type Input,
  type Resource,
} from "@keelson/core";
import { errorAt } from "../reader/errors";
import type { Loading } from "../source/loading";
import { Source } from "../source/source";
import type { TemplateArgs } from "./args";
import { readOrigins, type Origins } from "./read";

/** Any part of a class's arguments. Lists and Outputs are given whole. */
type Overrides<T> = T extends readonly unknown[] | Promise<unknown> | Date | { apply: unknown; get: unknown }
  ? T
  : T extends object
    ? { [K in keyof T]?: Overrides<T[K]> }
    : T;

/** The arguments of `yaml.load`: where the file is, and any of the class's own, which override the file's. */
export type LoadArgs<Args> = Overrides<Omit<Args, "template">> & {
  /** A path or URL of a file with one object. It may leave out `apiVersion`, `kind` and `metadata`. */
  source: Input<string>;
  /** `"jinja"`; or, for a PodTemplate, its own field of this name. */
  template?: "jinja" | (Args extends { template?: infer Own } ? Overrides<Own> : never);
  templateContext?: TemplateArgs["templateContext"];
};

type ResourceClass<Args, R> = new (name: string, args: Args, opts?: CustomResourceOptions) => R;

/** Maps are merged key by key. Anything else is replaced. */
function overridden(base: unknown, override: unknown): unknown {
  if (override === undefined) return base;
  if (!isRecord(base)) return override;
  if (Output.isInstance(override) || override instanceof Promise)
    return derive(override, (value) => overridden(base, value));
  if (!isRecord(override)) return override;
  const merged = { ...base };
  for (const [key, value] of Object.entries(override)) setField(merged, key, overridden(getField(base, key), value));
  return merged;
}

type KindClass = ResourceClass<Fields, Resource> & { apiVersion?: string; kind?: string };

const LEFT_OUT = "(left out)";

async function declareLoaded(loading: Loading, Class: KindClass, options: CustomResourceOptions): Promise<Resource> {
  const { source, templateContext, ...overrides }: Fields = loading.source.getInputs();
  const template = typeof overrides.template === "string" ? overrides.template : undefined;
  if (template) delete overrides.template;
  const signature = { accepted: ["source", "template", "templateContext"], required: ["source"] };
  const args = await loading.arguments<Origins & { source: string }>(signature, "newer", {
    source,
    template,
    templateContext,
  });
  const complete = (object: Fields): void => {
    object.apiVersion ??= LEFT_OUT;
    object.kind ??= LEFT_OUT;
    if (isRecord((object.metadata ??= {}))) (object.metadata as Fields).name ??= LEFT_OUT;
  };
  const drafts = await readOrigins(loading, { ...args, file: args.source }, { complete });
  const [draft, second] = drafts;
  if (!draft || second) {
    const message = `it holds ${drafts.length} objects, and yaml.load needs one. For several, use yaml.ConfigFile.`;
    throw errorAt(draft?.file ?? args.source, second?.line, message);
  }

  const { object, file, line, lineOf } = draft;
  for (const field of ["kind", "apiVersion"] as const) {
    const expected = overrides[field] ? undefined : Class[field];
    if (object[field] === LEFT_OUT) delete object[field];
    else if (expected && object[field] !== expected) {
      throw errorAt(file, lineOf?.([field]), `its ${field} is ${object[field]}, but the class is for ${expected}.`);
    }
  }
  if (object.metadata.name === LEFT_OUT) delete (object.metadata as Fields).name;
  const resource = new Class(loading.name, overridden(object, overrides) as Fields, {
    ...options,
    parent: loading.source,
  });
  // A class's public constructor has no place for a location.
  Object.assign(getDeclaration(resource) ?? {}, { location: () => ({ file, line, lineOf }) });
  return resource;
}

class Loaded extends Source {}

/**
 * An object of a typed class, read from a file or a template:
 * `yaml.load(Deployment, "web", { source: "web.yaml", metadata: { namespace: "shop" } })`.
 */
export function load<Args, R extends Resource>(
  kind: ResourceClass<Args, R>,
  name: string,
  args: LoadArgs<NonNullable<Args>>,
  opts: CustomResourceOptions = {},
): R {
  if (typeof kind !== "function")
    throw new KeelsonError("yaml.load needs the class of a kind first, such as Deployment.");
  // The file is read at plan time, so the object is the child of a component that is its placeholder until then.
  const { ignoreChanges, replaceOnChanges, deleteBeforeReplace, additionalSecretOutputs, import: id, ...shared } = opts;
  const own = { ignoreChanges, replaceOnChanges, deleteBeforeReplace, additionalSecretOutputs, import: id };
  const Class = kind as KindClass;
  let child: Resource | undefined;
  const placeholder = new Loaded(
    `kubernetes:yaml:Loaded${Class.kind ?? "CustomResource"}`,
    name,
    args,
    shared,
    async (loading) => {
      child = await declareLoaded(loading, Class, own);
    },
  );
  const fields = new Set(["apiVersion", "kind", "metadata", "spec", "status", "id"]);
  for (
    let prototype: object | null = kind.prototype as object;
    prototype;
    prototype = Object.getPrototypeOf(prototype) as object | null
  ) {
    for (const [field, { get }] of Object.entries(Object.getOwnPropertyDescriptors(prototype)))
      if (get) fields.add(field);
  }
  fields.delete("__proto__");
  for (const field of fields) {
    Object.defineProperty(placeholder, field, {
      get: () => afterExpansion(placeholder, () => child && fieldOutput(child, field)),
    });
  }
  return placeholder as Resource as R;
}
