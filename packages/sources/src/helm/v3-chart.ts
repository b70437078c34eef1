import path from "node:path";
import {
  KeelsonError,
  afterExpansion,
  hasType,
  type ComponentResourceOptions,
  type Input,
  type Inputs,
  type Output,
} from "@keelson/core";
import { checkArguments } from "../source/arguments";
import type { Loading } from "../source/loading";
import { KeyedSource } from "../source/source";
import type { SourceArgs } from "../yaml/args";
import { repositoryArguments, type Optional, type RepositoryOpts } from "./args";
import { expandChart, type ExpandedChart } from "./expand";
import type { ChartRequest, Repository } from "./request";

/** What both forms of `helm.v3.Chart` accept. `resourcePrefix` also goes before the release name, as in Pulumi. */
export interface BaseChartOpts extends SourceArgs {
  /** The chart's values. One that only the server can assign puts the chart off to a later stage. */
  values?: Inputs;
  /** API versions to add to the cluster's own in `.Capabilities.APIVersions`. */
  apiVersions?: Input<Input<string>[]>;
  /** The version in `.Capabilities.KubeVersion`. @default the cluster's */
  kubeVersion?: Input<string>;
  /** Deploys test hooks as ordinary objects. @default false */
  includeTestHookResources?: boolean;
  /** Leaves out the chart's `crds/`. @default false */
  skipCRDRendering?: boolean;
}

/** How to fetch a chart. */
export interface FetchOpts extends RepositoryOpts {
  version?: Optional<string>;
  /** Considers pre-releases too. @default false */
  devel?: Optional<boolean>;
  /** Checks the chart's signature. @default false */
  verify?: Optional<boolean>;
  /** The path of the public keys for `verify`. */
  keyring?: Optional<string>;
  /** @deprecated This and the following have no effect, and get a warning. */
  destination?: Optional<string>;
  untar?: Optional<boolean>;
  untardir?: Optional<string>;
  prov?: Optional<boolean>;
  home?: Optional<string>;
}

/** A chart from a repository. */
export interface ChartOpts extends BaseChartOpts {
  chart: Input<string>;
  /** The name of a repository that `helm repo add` has added. For a URL, use `fetchOpts.repo`. */
  repo?: Input<string>;
  /** @default the latest */
  version?: Input<string>;
  fetchOpts?: Input<FetchOpts>;
}

/** A chart in a folder or an archive. */
export interface LocalChartOpts extends BaseChartOpts {
  path: string;
}

interface Args extends Partial<ChartRequest> {
  path?: string;
  repo?: string;
  resourcePrefix?: string;
  includeTestHookResources?: boolean;
  skipCRDRendering?: boolean;
  fetchOpts?: Repository & Pick<ChartRequest, "version" | "devel" | "verify" | "keyring">;
}

const TYPE = "kubernetes:helm.sh/v3:Chart";
const accepted = [
  "chart",
  "path",
  "repo",
  "version",
  "fetchOpts",
  "namespace",
  "values",
  "apiVersions",
  "kubeVersion",
  "includeTestHookResources",
  "skipCRDRendering",
  "resourcePrefix",
  "skipAwait",
  "transformations",
];
const temporary = "The chart is fetched into a temporary folder.";
const fetchSignature = {
  accepted: [...repositoryArguments, "version", "devel", "verify", "keyring"],
  idle: {
    destination: temporary,
    untar: temporary,
    untardir: temporary,
    prov: "Use verify.",
    home: "Set HELM_CONFIG_HOME.",
  },
};

async function expand(loading: Loading): Promise<ExpandedChart> {
  const args = await loading.arguments<Args>({ accepted }, "older");
  checkArguments(args.fetchOpts ?? {}, fetchSignature, "fetchOpts.", loading.warn);
  const { version, devel, verify, keyring, ...repositoryOpts } = args.fetchOpts ?? {};
  if (!args.path === !args.chart) throw new KeelsonError("Give either chart, for a chart in a repository, or path.");
  if (args.repo?.includes("://")) repositoryOpts.repo ??= args.repo;
  const alias = args.repo && !repositoryOpts.repo ? `${args.repo}/` : "";
  return expandChart(loading, {
    ...args,
    chart: args.path ? path.resolve(args.path) : `${alias}${args.chart}`,
    name: args.resourcePrefix ? `${args.resourcePrefix}-${loading.name}` : loading.name,
    namespace: args.namespace ?? loading.expansion.namespace,
    version: args.version ?? version,
    devel,
    verify,
    keyring,
    repositoryOpts,
    values: loading.withSecrecy("values"),
    skipCrds: args.skipCRDRendering,
    includeTests: args.includeTestHookResources,
    hooksAsObjects: args.alwaysInstall || loading.expansion.toFiles,
  });
}

/** `helm.v4.Chart` under Pulumi's older arguments. No Helm release record is made. */
export class Chart extends KeyedSource {
  /** The chart's `NOTES.txt`. It is secret if it shows a secret. */
  readonly notes: Output<string>;

  constructor(releaseName: string, config: ChartOpts | LocalChartOpts, opts?: ComponentResourceOptions) {
    let chart: ExpandedChart | undefined;
    super(TYPE, releaseName, config, opts, async (loading) => void (chart = await expand(loading)));
    this.notes = afterExpansion(this, () => chart?.notes);
  }

  static override isInstance(value: unknown): value is Chart {
    return hasType(value, TYPE);
  }
}
