import { type CustomResourceOptions, KeelsonError, Output, type Resource } from "../index";
import type { Overrides, WorkloadArgs } from "./args";

const isMap = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" &&
  value !== null &&
  !Output.isInstance(value) &&
  Object.getPrototypeOf(Object.getPrototypeOf(value) ?? {}) === null;

function merge(base: unknown, override: unknown): unknown {
  if (override === undefined) return base;
  if (override === null) return undefined;
  if (!isMap(base) || !isMap(override)) return override;
  const [ours, theirs] = [new Map(Object.entries(base)), new Map(Object.entries(override))];
  return Object.fromEntries([...ours, ...theirs].map(([key]) => [key, merge(ours.get(key), theirs.get(key))]));
}

type Kind<Args, Made> = new (name: string, args: Args, opts?: CustomResourceOptions) => Made;

export const INSTANCE = "app.kubernetes.io/instance";

/** Makes the objects of one component, with its name, its labels and its overrides. */
export class Parts {
  readonly selector: Record<string, string>;
  readonly labels: Required<WorkloadArgs>["labels"];
  private readonly overridden = new Set<string>();

  /** @param podSuffix tells its pods from those of another kind of component with the same name */
  constructor(
    readonly component: Resource,
    readonly name: string,
    readonly args: WorkloadArgs,
    podSuffix = "",
  ) {
    if (!/^[a-z]([a-z0-9-]{0,50}[a-z0-9])?$/.test(name))
      throw new KeelsonError(
        `${JSON.stringify(name)} can't name a workload. Use up to 52 small letters, digits and dashes, starting with a letter.`,
      );
    const own = { "app.kubernetes.io/name": name, [INSTANCE]: name };
    const taken = Object.keys(own).find((key) => (args.labels?.[key] ?? name) !== name);
    if (taken) throw new KeelsonError(`${name}: the label ${taken} selects its pods. Remove it from labels.`);
    this.selector = { ...own, [INSTANCE]: name + podSuffix };
    this.labels = { "app.kubernetes.io/managed-by": "keelson", ...args.labels, ...own };
  }

  override<T>(key: keyof Overrides, value: T): T {
    this.overridden.add(key);
    return merge(value, this.args.overrides?.[key]) as T;
  }

  make<Args, Made>(
    key: keyof Overrides,
    Class: Kind<Args, Made>,
    args: NoInfer<Args>,
    opts: CustomResourceOptions = {},
    name = this.name,
  ): Made {
    const metadata = { namespace: this.args.namespace, labels: this.labels };
    return new Class(name, this.override(key, merge({ metadata }, args) as Args), { parent: this.component, ...opts });
  }

  /** Refuses an override of an object that the component doesn't make. Whether it has a ConfigMap or a Secret is known only later. */
  finish(): void {
    const unused = Object.keys(this.args.overrides ?? {}).filter(
      (key) => !this.overridden.has(key) && key !== "configMap" && key !== "secret",
    );
    if (unused.length > 0)
      throw new KeelsonError(
        `${this.name} makes no ${unused.join(" or ")} to override. It makes: ${[...this.overridden].join(", ")}.`,
      );
  }
}
