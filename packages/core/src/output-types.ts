/* eslint-disable @typescript-eslint/no-explicit-any, @typescript-eslint/no-unsafe-function-type */

/** What every argument accepts: a value, a promise of one, or an Output. */
export type Input<T> = T | Promise<T> | OutputInstance<T>;

/** Named arguments of any type. */
export type Inputs = Record<string, Input<any>>;

/** What a program says about an `apply` callback. */
export interface ApplyOptions {
  /**
   * With `false`, the callback only computes a value, and declaring a resource in it is an error. Plans and `render`
   * then need not wait for the callback's input.
   * @default true
   */
  declares?: boolean;
}

/** The methods of an Output. */
export interface OutputInstance<T> {
  /**
   * Derives an Output from this one. The result is secret if this one is, and unknown in a plan if the callback needs
   * a value that only the server can assign. The callback may run more than once. Resources that it creates are declared once.
   */
  apply<U>(callback: (value: T) => Promise<U>, options?: ApplyOptions): Output<U>;
  apply<U>(callback: (value: T) => OutputInstance<U>, options?: ApplyOptions): Output<U>;
  apply<U>(callback: (value: T) => U, options?: ApplyOptions): Output<U>;
  /** Always throws: while the program runs, an Output has no value yet. Use `apply`. */
  get(): T;
}

/** The members of a `Resource`. The types that the class is built from use this interface, to avoid a cycle. */
export interface ResourceLike {
  readonly urn: Output<string>;
  getInputs(): Inputs;
  getProvider(moduleMember?: string): ProviderLike | undefined;
}

/** The members of a `ProviderResource`. */
export interface ProviderLike extends ResourceLike {
  readonly id: Output<string>;
}

type Scalar = string | number | bigint | boolean | undefined | null | Function;

/** `T` with every promise and Output in it, at any depth, replaced by its value. */
export type Unwrap<T> =
  T extends Promise<infer U> ? UnwrapValue<U> : T extends OutputInstance<infer U> ? UnwrapValue<U> : UnwrapValue<T>;

type UnwrapValue<T> = T extends Scalar | ResourceLike | Date
  ? T
  : T extends [any, ...any[]]
    ? UnwrappedObject<T>
    : T extends (infer Item)[]
      ? UnwrappedArray<Item>
      : T extends object
        ? UnwrappedObject<T>
        : T;

/** An array of unwrapped items. */
export type UnwrappedArray<T> = Unwrap<T>[];

/** An object of unwrapped fields. */
export type UnwrappedObject<T> = { [K in keyof T]: Unwrap<T[K]> };

/** The properties of `T`, each as an Output: what makes `service.spec.ports[0].port` work. */
export type Lifted<T> = T extends string
  ? { readonly length: Output<number> }
  : T extends readonly (infer Item)[]
    ? { readonly length: Output<number>; readonly [index: number]: Output<Item> }
    : T extends object
      ? LiftedFields<T, DataKeys<T>>
      : unknown;

type DataKeys<T> = { [K in keyof T]: 0 extends 1 & T[K] ? K : T[K] extends Function ? never : K }[keyof T];

// An optional field stays optional, so that an Output of `{ a }` is also one of `{ a, b? }`.
type LiftedFields<T, Keys extends keyof T> = {
  [K in Keys]: 0 extends 1 & T[K]
    ? Output<any>
    : T[K] extends OutputInstance<infer U> | Promise<infer U>
      ? Output<U>
      : Output<T[K]>;
};

/** A value that may depend on deployed resources. It carries its dependencies and its secrecy. */
export type Output<T> = OutputInstance<T> & Lifted<T>;
