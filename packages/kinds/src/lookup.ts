import type { Input } from "@keelson/core";

/** Passed in place of a class's arguments by `get`, so that the public constructors need no hidden parameter. */
export class Lookup {
  constructor(
    readonly apiVersion: string,
    readonly kind: string,
    readonly id: Input<string>,
  ) {}
}
