/* eslint-disable @typescript-eslint/no-explicit-any */
import type { Fields } from "@keelson/data";
import type { Body } from "./bodies";
import { registerCallback } from "./callbacks";
import { DECLARATION, getDeclaration, declare, isGroup } from "./declare";
import { unsupported } from "./errors";
import { evaluate } from "./evaluation";
import type { Declaration } from "./graph";
import type { AnyOptions, ComponentResourceOptions, URN } from "./options";
import { lazy, type Output } from "./output";
import type { Input, Inputs, ProviderLike, ResourceLike } from "./output-types";
import { UNKNOWN } from "./unknown";
import { deferRejection } from "./snapshot";
import { type SourceLocation, captureLocation } from "./source-location";

/** @internal What a class tells the engine beside the user's arguments. */
export interface Internals {
  body: Body;
  /** Where an object from a file was declared. @default the line of the program that created the resource */
  location?: SourceLocation | undefined;
}

/** Anything that a program declares. Creating one only adds it to the program's graph. */
export abstract class Resource implements ResourceLike {
  /** @internal */
  declare readonly [DECLARATION]: Declaration;

  /** @internal */
  constructor(type: string, name: string, props: Fields, options: AnyOptions | undefined, internals: Internals) {
    const { body, location } = internals;
    const declaration = declare(this, {
      type,
      name,
      props,
      options: options ?? {},
      body,
      // Only a component of Keelson's own puts many frames between this constructor and the user's code.
      location: location ? () => location : captureLocation(new.target, options?.parent ? undefined : 2),
    });
    Object.defineProperty(this, DECLARATION, { value: declaration });
  }

  /** The resource's name in its stack. */
  get urn(): Output<URN> {
    return fieldOutput(this, "urn");
  }

  /** The arguments that the resource was given, after transformations. */
  getInputs(): Inputs {
    return this[DECLARATION].props;
  }

  /** The resource's own or inherited provider. Undefined for the stack's cluster. */
  getProvider(_moduleMember?: string): ProviderLike | undefined {
    return this[DECLARATION].options.provider;
  }

  /** Like `instanceof`, but also true for a resource from another installed copy of Keelson. */
  static isInstance(value: unknown): value is Resource {
    return getDeclaration(value) !== undefined;
  }
}

/** One field of what a resource stands for, as an Output. */
export function fieldOutput<T>(resource: Resource, field: string): Output<T> {
  return lazy((scope) => scope.read(resource[DECLARATION], field));
}

/** An Output computed once a deferred resource has declared its children. `compute` may return any input. */
export function afterExpansion<T>(resource: Resource, compute: () => unknown): Output<T> {
  return lazy(async (scope) => {
    return (await scope.expanded(resource[DECLARATION])) ? evaluate(compute(), scope) : { value: UNKNOWN, secrets: [] };
  });
}

/**
 * The result of each component's `initialize`. It is kept outside the components, whose own fields may have any name.
 */
const initialized = new WeakMap<Resource, Promise<unknown>>();

/** A group of resources under one name. Extend it, and give each child `{ parent: this }`. */
export class ComponentResource<TData = any> extends Resource {
  /**
   * @param type A token of your own, such as `acme:web:App`. It is part of the children's URNs.
   * @param remote Must be false: a component that lives in a Pulumi plugin is not supported.
   */
  constructor(type: string, name: string, args?: Inputs, opts?: ComponentResourceOptions, remote?: boolean);
  /** @internal */
  constructor(
    type: string,
    name: string,
    args: Inputs | undefined,
    opts: ComponentResourceOptions | undefined,
    internals: Internals,
  );
  constructor(type: string, name: string, args?: Inputs, opts?: ComponentResourceOptions, more?: Internals | boolean) {
    if (more === true) throw unsupported(`The remote component ${type}`, "Write it as a class in TypeScript.");
    super(type, name, args ?? {}, opts, more || { body: { role: "component" } });
    if (this.initialize === ComponentResource.prototype.initialize) return;

    const { graph, props } = this[DECLARATION];
    const data = Promise.resolve(this.initialize(props, opts, name, type));
    deferRejection(data);
    initialized.set(this, data);
    graph.initializations.push(data);
  }

  /** Override it to declare children asynchronously. The constructor calls it, and the run waits for it. */
  protected async initialize(
    _args: Inputs,
    _opts?: ComponentResourceOptions,
    _name?: string,
    _type?: string,
  ): Promise<TData> {
    return undefined as TData;
  }

  /** What `initialize` returned. */
  protected async getData(): Promise<TData> {
    return initialized.get(this) as Promise<TData>;
  }

  /** Declares the component's outputs. They are evaluated in every run, so that an error in one is reported. */
  protected registerOutputs(outputs?: Input<Inputs>): void {
    deferRejection(outputs);
    if (outputs) registerCallback([outputs], undefined);
  }

  static override isInstance(value: unknown): value is ComponentResource {
    const declaration = getDeclaration(value);
    return declaration !== undefined && isGroup(declaration.body);
  }
}

/** @internal A resource without a class of its own: a wait, a phase of hooks, an on-delete action. */
export class Action extends Resource {}
