import {
  ObjectResource,
  defineFields,
  hasType,
  formatTypeToken,
  type CustomResourceOptions,
  type ID,
  type Input,
} from "@keelson/core";
import { absentObject, type Absent, type AbsentObjectArgs } from "./absent";
import { Arguments } from "./arguments";
import { Lookup } from "./lookup";
import { respellCrd } from "./pulumi-spelling";

/** The base of each class that stands for one kind: the built-in ones, and those that `keelson import crd` writes. */
export abstract class KindResource extends ObjectResource {
  /** The class's API version, such as `apps/v1`. */
  declare static readonly apiVersion: string;
  /** The class's kind, such as `Deployment`. */
  declare static readonly kind: string;
  /** @internal */
  declare static readonly role: "object" | "patch";

  /**
   * Reads an existing object, and never changes or deletes it.
   * @param id `namespace/name`, or just the name
   */
  declare static readonly get: <T>(
    this: new (name: string, args: never) => T,
    name: string,
    id: Input<ID>,
    opts?: CustomResourceOptions,
  ) => T;

  /** Declares that the object with this name must not exist. It is deleted whoever made it. */
  declare static readonly absent: (name: string, args?: AbsentObjectArgs, opts?: CustomResourceOptions) => Absent;

  constructor(name: string, args: object | undefined, opts: CustomResourceOptions | undefined) {
    const { apiVersion, kind, role } = new.target;
    const [props, finalRole] =
      args instanceof Lookup ? [{ id: args.id }, "read" as const] : [withTypeAndName(new.target, name, args), role];
    super(name, props, opts, { body: { role: finalRole, apiVersion, kind } });
  }

  /** Ties a class to its kind. `fields` are its top-level fields other than `metadata`, `spec` and `status`. */
  protected static define(definition: { apiVersion: string; kind: string; fields: string[]; patch?: boolean }): void {
    const { apiVersion, kind, fields, patch } = definition;
    const type = formatTypeToken(apiVersion, kind) + (patch ? "Patch" : "");
    defineFields(this.prototype, fields);
    // These functions close over the class, so they also work detached: `resources.filter(Deployment.isInstance)`.
    Object.assign(this, {
      apiVersion,
      kind,
      role: patch ? "patch" : "object",
      isInstance: (value: unknown) => hasType(value, type),
      absent: (name: string, args?: AbsentObjectArgs, opts?: CustomResourceOptions) =>
        absentObject(definition, name, args, opts),
      get: (name: string, id: Input<ID>, opts?: CustomResourceOptions): unknown => {
        new Arguments(`${kind}.get ${name}`, { id }).require("id");
        return Reflect.construct(this, [name, new Lookup(apiVersion, kind, id), opts]);
      },
    });
  }
}

function withTypeAndName({ apiVersion, kind }: typeof KindResource, name: string, args: object | undefined): object {
  const checked = new Arguments(`${kind} ${name}`, args);
  const type = { apiVersion, kind };
  for (const field of ["apiVersion", "kind"] as const) {
    const given = checked.values[field];
    const fixed = type[field];
    if (typeof given === "string" && given !== fixed) {
      checked.refuse(`${field} is ${given}, but this class is for ${fixed}. Leave it out, or use the matching class.`);
    }
  }
  const manifest = Object.assign({ apiVersion, kind, ...checked.values }, type);
  return kind === "CustomResourceDefinition" ? (respellCrd(manifest) as object) : manifest;
}
