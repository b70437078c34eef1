/* eslint-disable @typescript-eslint/no-explicit-any -- As in Pulumi, a custom resource takes any fields. */
import {
  ObjectResource,
  getDeclaration,
  type CustomResourceOptions,
  type ID,
  type Input,
  type Output,
  type OutputInstance,
} from "@keelson/core";
import { absentObject, type Absent, type AbsentObjectArgs } from "./absent";
import { Arguments } from "./arguments";
import type * as inputs from "./generated/input";
import type * as outputs from "./generated/output";
import { Lookup } from "./lookup";

/** `T`, with an Input allowed at every level. */
type DeepInput<T> = Input<T extends Date ? T : T extends object ? { [K in keyof T]: DeepInput<T[K]> } : T>;

/** `T`, with every field optional at every level. */
type DeepPartial<T> = T extends Date ? T : T extends object ? { [K in keyof T]?: DeepPartial<T[K]> } : T;

/** `T`, with every field present at every level, as in the outputs of the built-in kinds. */
type DeepRequired<T> = T extends Date ? T : T extends object ? { [K in keyof T]-?: DeepRequired<T[K]> } : T;

/** An Output of `T`. Without a type, it lifts any property. */
type FieldOutput<T> = 0 extends 1 & T
  ? OutputInstance<any> & { readonly [field: string]: any }
  : Output<DeepRequired<T>>;

/** What `waitUntil` is given. */
interface LiveObject<Spec, Status> {
  metadata: outputs.meta.v1.ObjectMeta;
  spec: Spec;
  status: Status;
  [field: string]: any;
}

/** The arguments of CustomResource: a manifest of any kind. */
export interface CustomResourceArgs<Spec = any> {
  apiVersion: string;
  kind: string;
  metadata?: Input<inputs.meta.v1.ObjectMeta | undefined>;
  spec?: 0 extends 1 & Spec ? any : DeepInput<Spec>;
  [field: string]: any;
}

/** The arguments of CustomResourcePatch: the object's identity, and the fields to own. */
export type CustomResourcePatchArgs<Spec = any> = CustomResourceArgs<0 extends 1 & Spec ? any : DeepPartial<Spec>>;

/** What `CustomResource.get` reads, and the options for reading it. */
export interface CustomResourceGetOptions extends CustomResourceOptions {
  apiVersion: string;
  kind: string;
  /** `namespace/name`, or just the name. */
  id: Input<ID>;
}

/** An object of any kind. `Spec` and `Status` type those two fields; `keelson import crd` writes whole classes. */
export class CustomResource<Spec = any, Status = any> extends ObjectResource {
  declare readonly apiVersion: Output<string>;
  declare readonly kind: Output<string>;
  declare readonly metadata: Output<outputs.meta.v1.ObjectMeta>;
  declare readonly spec: FieldOutput<Spec>;
  declare readonly status: FieldOutput<Status>;

  constructor(
    name: string,
    args: CustomResourceArgs<NoInfer<Spec>>,
    opts?: CustomResourceOptions<LiveObject<NoInfer<Spec>, NoInfer<Status>>>,
  ) {
    const lookup = args instanceof Lookup ? args : undefined;
    const { apiVersion, kind } = lookup ?? new Arguments(`CustomResource ${name}`, args).typed();
    super(name, lookup ? { id: lookup.id } : args, opts, {
      body: lookup ? { role: "read", apiVersion, kind } : { role: "object", apiVersion, kind, mayRepeat: true },
    });
  }

  /** Reads an existing object, and never changes or deletes it. */
  static get<Spec = any, Status = any>(name: string, opts: CustomResourceGetOptions): CustomResource<Spec, Status> {
    new Arguments(`CustomResource.get ${name}`, opts).require("id").typed();
    const { apiVersion, kind, id, ...options } = opts;
    return new CustomResource(name, new Lookup(apiVersion, kind, id), options);
  }

  /** Declares that the object with this name must not exist. It is deleted whoever made it. */
  static absent(
    name: string,
    args: AbsentObjectArgs & { apiVersion: string; kind: string },
    opts?: CustomResourceOptions,
  ): Absent {
    new Arguments(`CustomResource.absent ${name}`, args).typed();
    const { apiVersion, kind, ...rest } = args;
    return absentObject({ apiVersion, kind }, name, rest, opts);
  }

  /** As in Pulumi, true for every resource that stands for one object, built-in kinds included. */
  static override isInstance(value: unknown): value is CustomResource {
    const role = getDeclaration(value)?.body.role;
    return role === "object" || role === "read" || role === "patch";
  }
}

/** Owns only the fields that it declares, on someone else's object of any kind. */
export class CustomResourcePatch<Spec = any, Status = any> extends ObjectResource {
  declare readonly apiVersion: Output<string>;
  declare readonly kind: Output<string>;
  declare readonly metadata: Output<outputs.meta.v1.ObjectMeta>;
  declare readonly spec: FieldOutput<Spec>;
  declare readonly status: FieldOutput<Status>;

  constructor(
    name: string,
    args: CustomResourcePatchArgs<NoInfer<Spec>>,
    opts?: CustomResourceOptions<LiveObject<NoInfer<Spec>, NoInfer<Status>>>,
  ) {
    super(name, args, opts, { body: { role: "patch", ...new Arguments(`CustomResourcePatch ${name}`, args).typed() } });
  }

  /** True for every patch, those of built-in kinds included. */
  static override isInstance(value: unknown): value is CustomResourcePatch {
    return getDeclaration(value)?.body.role === "patch";
  }
}
