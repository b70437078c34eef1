import type { Input } from "@keelson/core";

/**
 * A request to read an object. `get` passes it in place of a class's arguments, so that public constructors need no
 * hidden parameter.
 */
export class Lookup {
  constructor(
    readonly apiVersion: string,
    readonly kind: string,
    readonly id: Input<string>,
  ) {}
}
