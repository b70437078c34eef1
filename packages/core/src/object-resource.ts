import type { Fields } from "@keelson/data";
import type { Body, Typed } from "./bodies";
import { getDeclaration } from "./declare";
import type { CustomResourceOptions, ID } from "./options";
import type { Output } from "./output";
import { Resource, fieldOutput } from "./resource";
import type { SourceLocation } from "./source-location";

/** @internal */
export interface ObjectInternals {
  body: Extract<Body, Typed>;
  location?: SourceLocation | undefined;
}

/** Pulumi's token for a kind, so that transformations which test `type` keep working. */
export function formatTypeToken(apiVersion: string, kind: string): string {
  return `kubernetes:${apiVersion === "v1" ? "core/v1" : apiVersion}:${kind}`;
}

const TYPE_SUFFIX = { object: "", read: "", patch: "Patch", absent: "Absent" };

/** A resource that stands for one Kubernetes object. Its top-level fields are Outputs. */
export class ObjectResource extends Resource {
  /**
   * @internal
   * `apiVersion`, `kind`, `metadata`, `spec`, `status` and the keys of `args` become Outputs. A class adds the other
   * fields of its kind with `defineFields`, and types all of them with `declare readonly`.
   */
  constructor(
    name: string,
    args: object | undefined,
    opts: CustomResourceOptions | undefined,
    internals: ObjectInternals,
  ) {
    const { role, apiVersion, kind } = internals.body;
    const id = opts?.id ?? undefined;
    const props: Fields = id === undefined ? { apiVersion, kind, ...args } : { apiVersion, kind, id };
    const reading = id === undefined ? internals : { ...internals, body: { role: "read", apiVersion, kind } as const };
    super(formatTypeToken(apiVersion, kind) + TYPE_SUFFIX[role], name, props, opts, reading);
    for (const field in id === undefined ? props : args) if (!(field in this)) defineFields(this, [field]);
  }

  /** The object's id: `[namespace/]name`. */
  get id(): Output<ID> {
    return fieldOutput(this, "id");
  }
}

/** Gives an object, or a class's prototype, an Output for each of these top-level fields. */
export function defineFields(target: object, fields: readonly string[]): void {
  for (const field of fields) {
    Object.defineProperty(target, field, {
      configurable: true,
      get(this: Resource) {
        return fieldOutput(this, field);
      },
      // A subclass may assign a field of its own under the same name.
      set(this: Resource, value: unknown) {
        Object.defineProperty(this, field, { value, configurable: true, enumerable: true, writable: true });
      },
    });
  }
}

defineFields(ObjectResource.prototype, ["apiVersion", "kind", "metadata", "spec", "status"]);

/** Implements a class's `isInstance` by comparing type tokens, which works across two installed copies. */
export function hasType(value: unknown, type: string): boolean {
  return getDeclaration(value)?.type === type;
}
