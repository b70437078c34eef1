import { KeelsonError, formatLocation, isRecord, locationIn, type Fields, type Typed } from "@keelson/core";

/** Checks the arguments of one resource, for programs that run without type checking. */
export class Arguments {
  readonly values: Fields;

  constructor(
    private readonly title: string,
    args: unknown,
  ) {
    if (args != null && !isRecord(args)) {
      this.refuse("The arguments must be a plain object. Each field in it may be an Output.");
    }
    this.values = (args ?? {}) as Fields;
  }

  /** Throws an error that names the resource and the program's line. */
  refuse(problem: string): never {
    const location = locationIn(new Error().stack);
    throw new KeelsonError(`${this.title}${location ? ` (${formatLocation(location)})` : ""}: ${problem}`);
  }

  has(name: string): boolean {
    return this.values[name] != null;
  }

  /** Refuses every argument but these. */
  allow(...names: string[]): this {
    const stray = Object.keys(this.values).find((name) => !names.includes(name) && this.has(name));
    if (stray !== undefined) this.refuse(`${stray} is not an argument. It takes ${names.join(", ")}.`);
    return this;
  }

  /** Refuses a missing or empty argument. */
  require(...names: string[]): this {
    for (const name of names) if (!this.has(name) || this.values[name] === "") this.refuse(`${name} is required.`);
    return this;
  }

  /** `apiVersion` and `kind`, which decide the resource's type and so can't wait for an Output. */
  typed(): Typed {
    const { apiVersion, kind } = this.require("apiVersion", "kind").values;
    if (typeof apiVersion === "string" && typeof kind === "string") return { apiVersion, kind };
    return this.refuse("apiVersion and kind must be plain strings, not Outputs.");
  }
}
