import {
  ComponentResource,
  type CustomResourceOptions,
  type Fields,
  type ID,
  type Input,
  KeelsonError,
  type Output,
  Resource,
  type ResourceOptions,
  type ValueMaker,
  currentGraph,
  defineFields,
  fieldOutput,
  isRecord,
  mapFields,
  secret,
  unsupported,
} from "@keelson/core";

/** The options of a value. */
export interface ValueOptions extends Omit<CustomResourceOptions, "import"> {
  /** An existing value to take in place of a new one, such as the password or the PEM text. It is taken once. */
  import?: Input<string>;
}

/** Something that is made once, and from then on kept with the stack's state. */
export abstract class ValueResource extends Resource {
  /** @internal */
  constructor(
    type: string,
    name: string,
    args: object | undefined,
    opts: ValueOptions | undefined,
    maker: ValueMaker,
    fields: string[],
  ) {
    if (opts?.id !== undefined) throw new KeelsonError(`${name}: the option id is only for an object.`);
    // The existing value may be an Output, so it travels with the arguments.
    const { import: existing, ...options } = opts ?? {};
    const isSecret = maker.secretFields.length > 0 && !maker.renewable;
    const imported = existing === undefined ? {} : { import: isSecret ? secret(existing) : existing };
    super(
      type,
      name,
      { ...args, ...imported },
      { ...options, provider: undefined },
      { body: { role: "value", maker } },
    );
    defineFields(this, fields);
  }

  /** Not supported: a value exists only in its stack. */
  static get(..._args: unknown[]): never {
    throw unsupported(`${this.name}.get`, "Give the existing value to the constructor, in the option import.");
  }

  /** The id, as in Pulumi: the value, a digest of it, or `none` if it is secret. */
  get id(): Output<ID> {
    return fieldOutput(this, "id");
  }
}

/** Accepted for programs that pass one. Values need no provider. */
export abstract class IdleProvider extends ComponentResource {
  /** @internal */
  constructor(pkg: string, name: string, args: object | undefined, opts: ResourceOptions | undefined) {
    super(`pulumi:providers:${pkg}`, name, {}, opts);
    if (Object.values(args ?? {}).some(Boolean))
      currentGraph().warnOnce(`The arguments of ${pkg}.Provider have no effect.`);
  }
}

/** Reads the arguments of one value, which no compiler may have checked. */
export class ValueArguments {
  private readonly known = new Set<string>();

  constructor(private readonly args: Fields) {}

  /** Reads a whole number, which is required unless there is a `fallback`. */
  whole(
    name: string,
    { min = -Infinity, max = Infinity, fallback }: { min?: number; max?: number; fallback?: number },
  ): number {
    const value = Number(this.get(name) ?? fallback ?? this.refuse(`${name} is required.`));
    const range = min === -Infinity ? "" : max === Infinity ? `, ${min} or more` : ` from ${min} to ${max}`;
    return Number.isSafeInteger(value) && value >= min && value <= max
      ? value
      : this.refuse(`${name} must be a whole number${range}.`);
  }

  flag(name: string, fallback: boolean): boolean {
    const value = this.get(name) ?? fallback;
    return typeof value === "boolean" ? value : this.refuse(`${name} must be true or false.`);
  }

  text(name: string): string | undefined {
    const value = this.get(name);
    return typeof value === "object"
      ? this.refuse(`${name} must be a string.`)
      : value === undefined
        ? undefined
        : String(value);
  }

  requiredText(name: string): string {
    return this.text(name) || this.refuse(`${name} is required.`);
  }

  choice(name: string, words: readonly string[], fallback?: string): string {
    const value = this.text(name) ?? fallback ?? "";
    return words.includes(value) ? value : this.refuse(`${name} must be one of ${words.join(", ")}.`);
  }

  /** Reads a list of texts. An empty list counts as absent. */
  list(name: string): string[] | undefined {
    const value = this.get(name) ?? [];
    if (!Array.isArray(value) || value.some((item) => typeof item !== "string"))
      this.refuse(`${name} must be a list of strings.`);
    return value.length > 0 ? (value as string[]) : undefined;
  }

  map(name: string): Fields {
    const value = this.get(name) ?? {};
    if (!isRecord(value)) this.refuse(`${name} must be a map.`);
    return Object.fromEntries(Object.entries(value).filter(([key, part]) => part != null && key !== "__defaults"));
  }

  keepers(): Fields | undefined {
    const keepers = mapFields(this.map("keepers"), (value) =>
      typeof value === "object" ? JSON.stringify(value) : String(value),
    );
    return Object.keys(keepers).length > 0 ? keepers : undefined;
  }

  has(name: string): boolean {
    return this.get(name) !== undefined;
  }

  refuse(problem: string): never {
    throw new KeelsonError(problem);
  }

  /** Refuses the arguments that have not been read. */
  end(): void {
    const stray = Object.keys(this.args).find(
      (name) => !this.known.has(name) && this.args[name] != null && name !== "__defaults",
    );
    if (stray !== undefined) this.refuse(`${stray} is not an argument. It takes ${[...this.known].join(", ")}.`);
  }

  private get(name: string): unknown {
    this.known.add(name);
    return this.args[name] ?? undefined;
  }
}

/** A maker whose settings have a type. */
export function defineMaker<Settings extends Fields>(
  parts: Omit<ValueMaker, "settings" | "make" | "secretFields"> & {
    secretFields?: string[];
    settings(args: ValueArguments): Settings;
    /** @param existing the text of the option `import`, which the fields are then to follow from */
    make(settings: Settings, existing: string | undefined, previous?: Fields): Fields | Promise<Fields>;
  },
): ValueMaker {
  return {
    secretFields: [],
    ...parts,
    settings(given) {
      const args = new ValueArguments(given);
      const settings = parts.settings(args);
      args.end();
      return settings;
    },
    make: async ({ import: existing, ...settings }, previous) =>
      parts.make(settings as Settings, existing as string | undefined, previous),
  };
}

/** Refuses the text of the option `import`. The message never quotes it, since it may be a secret. */
export function refuseImport(expected: string): never {
  throw new KeelsonError(`The option import must be ${expected}.`);
}
