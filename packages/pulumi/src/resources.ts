import {
  ComponentResource,
  DECLARATION,
  KeelsonError,
  ObjectResource,
  Provider,
  ProviderResource,
  StackReference,
  currentGraph,
  defineFields,
  derive,
  errorMessage,
  getDeclaration,
  qualifiedTypeIn,
  type AnyOptions,
  type Fields,
  type Input,
  type StackReferenceArgs,
} from "@keelson/core";

export function otherProvider(what: string, provider: string): KeelsonError {
  return new KeelsonError(
    `${what} needs the provider ${provider}, and Keelson has only kubernetes, random and tls. ` +
      "Keep those resources in a Pulumi project of their own, and read its outputs with a StackReference.",
  );
}

/** A clear error for a Pulumi package that can't be found. Returns undefined for any other error. */
export function explainMissingPackage(error: unknown): KeelsonError | undefined {
  const [, name, provider = ""] =
    /^Cannot find (?:module|package) '(@pulumi(?:verse)?\/([^/']+))/.exec(errorMessage(error)) ?? [];
  if (!name) return undefined;
  return new KeelsonError(
    `${name} is not installed. If it is a library, install it. Otherwise: ${otherProvider("It", provider).message}`,
  );
}

/** Drops the plugin options, which generated SDKs give every resource and which mean nothing here. */
const withoutPlugin = (opts: AnyOptions | undefined): AnyOptions => ({
  ...opts,
  version: undefined,
  pluginDownloadURL: undefined,
});

/** Sets the marker that the `isInstance` of a generated class reads. */
const markType = (resource: object, type: string): void =>
  void Object.defineProperty(resource, "__pulumiType", { value: type, writable: true });

/** An instance of a class for a resource that the program has declared already. */
function findByUrn(target: { prototype: object }, urn: string, fields: string[]): object {
  const name = urn.split("::").slice(3).join("::");
  const declaration = currentGraph().declarations.find(
    (one) => one.qualifiedType === qualifiedTypeIn(urn) && one.name === name,
  );
  if (!declaration) throw new KeelsonError(`The option urn names ${urn}, which the program has not declared.`);
  const resource = Object.create(target.prototype, { [DECLARATION]: { value: declaration } }) as object;
  defineFields(resource, fields);
  return resource;
}

/** Pulumi's base class, as generated SDKs such as crd2pulumi's extend it. */
export class CustomResource extends ObjectResource {
  constructor(type: string, name: string, props: Fields = {}, { urn, ...opts }: AnyOptions & { urn?: string } = {}) {
    if (urn !== undefined) return findByUrn(new.target, urn, Object.keys(props)) as CustomResource;
    const [, provider = "", group = "", token = ""] = /^([^:]*):(.*):([^:]*)$/.exec(String(type)) ?? [];
    if (provider !== "kubernetes") throw otherProvider(`${type} ${name}`, provider || String(type));
    // A kind's own name may end in Patch.
    const isPatch = token.endsWith("Patch") && (typeof props.kind === "string" ? props.kind !== token : true);
    const [apiVersion, kind] = [group.replace(/^core\//, ""), isPatch ? token.slice(0, -"Patch".length) : token];
    super(name, { ...props, apiVersion, kind }, withoutPlugin(opts), {
      body: { role: isPatch ? "patch" : "object", apiVersion, kind },
    });
    markType(this, type);
  }

  static override isInstance(value: unknown): value is CustomResource {
    const role = getDeclaration(value)?.body.role;
    return role !== undefined && role !== "component" && role !== "deferred";
  }

  static override [Symbol.hasInstance](value: unknown): boolean {
    return this === CustomResource
      ? CustomResource.isInstance(value)
      : Object.prototype.isPrototypeOf.call(this.prototype, value as object);
  }
}

/** The base class of a generated SDK's provider. */
export class GeneratedProvider extends Provider {
  constructor(provider: string, name: string, props?: Fields, opts?: AnyOptions) {
    if (provider !== "kubernetes") throw otherProvider(`The Provider ${name}`, provider);
    super(name, props, withoutPlugin(opts));
    markType(this, `pulumi:providers:${provider}`);
  }

  static override isInstance = ProviderResource.isInstance;

  /** Pulumi's reference to a provider, which generated SDKs pass to their functions. */
  static async register(provider: Provider | undefined): Promise<string | undefined> {
    const declaration = getDeclaration(provider);
    return declaration && `${declaration.qualifiedType}::${declaration.name}`;
  }
}

/** Pulumi's ComponentResource. A component that lives in a plugin belongs to another provider. */
export class Component extends ComponentResource {
  constructor(type: string, name: string, args?: Fields, opts?: AnyOptions, remote?: boolean) {
    if (remote) throw otherProvider(`${type} ${name}`, type.replace(/:.*/s, ""));
    super(type, name, args, opts);
    markType(this, type);
  }

  static override [Symbol.hasInstance](value: unknown): boolean {
    return this === Component
      ? ComponentResource.isInstance(value)
      : Object.prototype.isPrototypeOf.call(this.prototype, value as object);
  }
}

/** Pulumi's StackReference, in which `stack` and `organization/stack` mean a stack of the same project. */
export class ProjectStackReference extends StackReference {
  constructor(name: string, args?: StackReferenceArgs, opts?: AnyOptions) {
    const { settings, defaults } = currentGraph();
    const qualified = (text: unknown): unknown => {
      const parts = String(text).split("/");
      return defaults && parts.length < 3
        ? `${parts.at(-2) ?? settings.organization ?? "organization"}/${settings.project}/${parts.at(-1)}`
        : text;
    };
    const given = args?.name ?? name;
    super(
      name,
      { ...args, name: (typeof given === "string" ? qualified(given) : derive(given, qualified)) as Input<string> },
      opts,
    );
  }
}
