import { output, type Output } from "./output";
import type { Input, Unwrap } from "./output-types";

// One overload for each length lets a caller name the types, and keeps those of a generic caller simple.
/** Joins a list or a record of inputs into one Output. */
export function all<A, B>(inputs: [Input<A>, Input<B>]): Output<[Unwrap<A>, Unwrap<B>]>;
export function all<A, B, C>(inputs: [Input<A>, Input<B>, Input<C>]): Output<[Unwrap<A>, Unwrap<B>, Unwrap<C>]>;
export function all<A, B, C, D>(
  inputs: [Input<A>, Input<B>, Input<C>, Input<D>],
): Output<[Unwrap<A>, Unwrap<B>, Unwrap<C>, Unwrap<D>]>;
export function all<A, B, C, D, E>(
  inputs: [Input<A>, Input<B>, Input<C>, Input<D>, Input<E>],
): Output<[Unwrap<A>, Unwrap<B>, Unwrap<C>, Unwrap<D>, Unwrap<E>]>;
export function all<A, B, C, D, E, F>(
  inputs: [Input<A>, Input<B>, Input<C>, Input<D>, Input<E>, Input<F>],
): Output<[Unwrap<A>, Unwrap<B>, Unwrap<C>, Unwrap<D>, Unwrap<E>, Unwrap<F>]>;
export function all<A, B, C, D, E, F, G>(
  inputs: [Input<A>, Input<B>, Input<C>, Input<D>, Input<E>, Input<F>, Input<G>],
): Output<[Unwrap<A>, Unwrap<B>, Unwrap<C>, Unwrap<D>, Unwrap<E>, Unwrap<F>, Unwrap<G>]>;
export function all<A, B, C, D, E, F, G, H>(
  inputs: [Input<A>, Input<B>, Input<C>, Input<D>, Input<E>, Input<F>, Input<G>, Input<H>],
): Output<[Unwrap<A>, Unwrap<B>, Unwrap<C>, Unwrap<D>, Unwrap<E>, Unwrap<F>, Unwrap<G>, Unwrap<H>]>;
export function all<T>(inputs: Input<T>[]): Output<Unwrap<T>[]>;
export function all<T>(inputs: Record<string, Input<T>>): Output<Record<string, Unwrap<T>>>;
export function all<T extends readonly unknown[] | []>(inputs: T): Output<{ -readonly [K in keyof T]: Unwrap<T[K]> }>;
export function all<T extends object>(inputs: T): Output<{ [K in keyof T]: Unwrap<T[K]> }>;
export function all(inputs: unknown): unknown {
  return output(inputs);
}
