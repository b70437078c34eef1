import { afterExpansion, hasType, type ComponentResourceOptions, type Input, type Output } from "@keelson/core";
import { checkArguments } from "../source/arguments";
import type { Loading } from "../source/loading";
import { ListedSource, type Transformation } from "../source/source";
import { commonArguments, repositoryArguments, type CommonChartArgs, type Optional } from "./args";
import { expandChart, type ExpandedChart } from "./expand";
import type { ChartRequest } from "./request";

export type { RepositoryOpts } from "./args";

/** The arguments of `helm.v4.Chart`. */
export interface ChartArgs extends CommonChartArgs {
  /** With `false`, no hook runs. @default true */
  includeHooks?: Optional<boolean>;
  /** Reaches an OCI registry without TLS. @default false */
  plainHttp?: Optional<boolean>;
  /** A program that reads the rendered objects and prints those to use. Hooks and `crds/` don't pass through it. */
  postRenderer?: Optional<{ command: Input<string>; args?: Optional<Input<string>[]> }>;
  /** A prefix for the children's logical names. @default the resource's name */
  resourcePrefix?: Optional<string>;
  /** Functions that change each raw object, or its options, in place. */
  transformations?: Transformation[];
}

const TYPE = "kubernetes:helm.sh/v4:Chart";
const accepted = [...commonArguments, "includeHooks", "plainHttp", "postRenderer", "resourcePrefix", "transformations"];

async function expand(loading: Loading): Promise<ExpandedChart> {
  const args = await loading.arguments<Partial<ChartRequest> & { chart: string; includeHooks?: boolean }>(
    { accepted, required: ["chart"] },
    "newer",
  );
  checkArguments(args.repositoryOpts ?? {}, { accepted: repositoryArguments }, "repositoryOpts.");
  if (args.postRenderer)
    checkArguments(args.postRenderer, { accepted: ["command", "args"], required: ["command"] }, "postRenderer.");
  const { toFiles } = loading.expansion;
  // Pulumi runs no hook of this class.
  if (args.alwaysInstall && args.includeHooks && !toFiles)
    loading.warn(
      "includeHooks has an effect only under renderYamlToDirectory, as in Pulumi. For hooks that run, use helm.v3.Release.",
    );
  return expandChart(loading, {
    ...args,
    name: args.name ?? loading.name,
    namespace: args.namespace ?? loading.expansion.namespace,
    values: loading.withSecrecy("values"),
    skipHooks: args.includeHooks === false || args.alwaysInstall || toFiles,
    hooksAsObjects: toFiles && args.includeHooks,
  });
}

/** The objects and hooks of a Helm chart, rendered by the real `helm`. No Helm release record is made. */
export class Chart extends ListedSource {
  /** The chart's `NOTES.txt`. It is secret if it shows a secret. */
  readonly notes: Output<string>;

  constructor(name: string, args: ChartArgs, opts?: ComponentResourceOptions) {
    let chart: ExpandedChart | undefined;
    super(TYPE, name, args, opts, async (loading) => void (chart = await expand(loading)));
    this.notes = afterExpansion(this, () => chart?.notes);
  }

  static override isInstance(value: unknown): value is Chart {
    return hasType(value, TYPE);
  }
}
