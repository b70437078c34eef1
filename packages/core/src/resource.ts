/* eslint-disable @typescript-eslint/no-explicit-any */
import type { Body } from "./bodies";
import { DECLARATION, declarationOf, declare, isGroup } from "./declare";
import { evaluate } from "./evaluation";
import type { Declaration } from "./graph";
import type { AnyOptions, ComponentResourceOptions, URN } from "./options";
import { lazy, type Output } from "./output";
import type { Input, Inputs } from "./output-types";
import type { Fields } from "./plain-data";
import type { ProviderResource } from "./provider";
import { type SourceLocation, captureLocation } from "./source-location";

/** @internal What a class tells the engine beside the user's arguments. */
export interface Internals {
  body: Body;
  /** For an object from a file. @default the line of the program that created the resource */
  location?: SourceLocation | undefined;
}

/** Anything that a program declares. Creating one only adds it to the program's graph. */
export abstract class Resource {
  /** @internal */
  declare readonly [DECLARATION]: Declaration;
  /** Makes the type nominal: not every object with a `urn` is a resource. */
  declare private readonly resourceBrand: never;

  /** @internal */
  constructor(type: string, name: string, props: Fields, options: AnyOptions | undefined, internals: Internals) {
    const { body, location } = internals;
    const declaration = declare(this, {
      type,
      name,
      props,
      options: options ?? {},
      body,
      location: location ? () => location : captureLocation(new.target),
    });
    Object.defineProperty(this, DECLARATION, { value: declaration });
  }

  /** The resource's name in its stack. */
  get urn(): Output<URN> {
    return fieldOf(this, "urn");
  }

  /** The arguments that the resource was given, after transformations. */
  getInputs(): Inputs {
    return this[DECLARATION].props;
  }

  /** The resource's own or inherited provider. Undefined for the stack's cluster. */
  getProvider(_moduleMember?: string): ProviderResource | undefined {
    return this[DECLARATION].options.provider;
  }

  /** Like `instanceof`, but also true for a resource from another installed copy of Keelson. */
  static isInstance(value: unknown): value is Resource {
    return declarationOf(value) !== undefined;
  }
}

/** One field of what a resource stands for, as an Output. */
export function fieldOf<T>(resource: Resource, field: string): Output<T> {
  return lazy((scope) => scope.read(resource[DECLARATION], field));
}

/** An Output computed once a deferred resource has declared its children. `compute` may return any input. */
export function afterExpansion<T>(resource: Resource, compute: () => unknown): Output<T> {
  return lazy(async (scope) => {
    await scope.expanded(resource[DECLARATION]);
    return evaluate(compute(), scope);
  });
}

/** A group of resources under one name. Extend it, and give each child `{ parent: this }`. */
// eslint-disable-next-line @typescript-eslint/no-unused-vars
export class ComponentResource<TData = any> extends Resource {
  /** @param type A token of your own, such as `acme:web:App`. It is part of the children's URNs. */
  constructor(type: string, name: string, args?: Inputs, opts?: ComponentResourceOptions);
  /** @internal */
  constructor(
    type: string,
    name: string,
    args: Inputs | undefined,
    opts: ComponentResourceOptions | undefined,
    internals: Internals,
  );
  constructor(type: string, name: string, args?: Inputs, opts?: ComponentResourceOptions, internals?: Internals) {
    super(type, name, args ?? {}, opts, internals?.body ? internals : { body: { role: "component" } });
  }

  /** Declares the component's outputs. They are evaluated in every run, so that an error in one is reported. */
  protected registerOutputs(outputs?: Input<Inputs>): void {
    if (outputs) this[DECLARATION].graph.noteCallback(outputs, undefined);
  }

  static override isInstance(value: unknown): value is ComponentResource {
    const declaration = declarationOf(value);
    return declaration !== undefined && isGroup(declaration.body);
  }
}

/** @internal A resource without a class of its own: a wait, a phase of hooks, an on-delete action. */
export class Action extends Resource {}
