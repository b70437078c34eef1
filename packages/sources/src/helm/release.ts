/* eslint-disable @typescript-eslint/no-explicit-any -- Pulumi's signatures */
import {
  type ComponentResourceOptions,
  type Fields,
  type Output,
  afterExpansion,
  apiGroup,
  type asset,
  defineFields,
  derive,
  getDeclaration,
  fieldOutput,
  getField,
  hasType,
  isRecord,
  mapFields,
  output,
  unsupported,
} from "@keelson/core";
import { checkArguments } from "../source/arguments";
import type { Loading } from "../source/loading";
import { ListedSource } from "../source/source";
import { commonArguments, repositoryArguments, type CommonChartArgs, type Optional } from "./args";
import { expandChart } from "./expand";
import type { ChartRequest } from "./request";

/** The arguments of `helm.v3.Release`. */
export interface ReleaseArgs extends CommonChartArgs, IdleArgs {
  /** Creates the namespace if it is missing. It is kept at deletion. @default false */
  createNamespace?: Optional<boolean>;
  /** Runs no hooks. @default false */
  disableWebhooks?: Optional<boolean>;
  /** Passes the nulls in `values` on, so that they delete the chart's defaults. @default false */
  allowNullValues?: Optional<boolean>;
  /** A program that reads the rendered objects and prints those to use. */
  postrender?: Optional<string>;
  /** Adopts objects that exist. @default false */
  takeOwnership?: Optional<boolean>;
  /** Seconds to wait for each object. @default the run's timeout */
  timeout?: Optional<number>;
  /** If one of the release's steps fails, the release goes back to the last good revision. @default false */
  atomic?: Optional<boolean>;
  /** The option `forceConflicts`. @default false */
  forceUpdate?: Optional<boolean>;
  /** Jobs are always awaited, unless `skipAwait` is set. */
  waitForJobs?: Optional<boolean>;
  /** Values never carry over from an earlier run. */
  resetValues?: Optional<boolean>;
}

/** Pulumi's arguments that are accepted with a warning, since they have no effect. */
interface IdleArgs {
  cleanupOnFail?: Optional<boolean>;
  compat?: Optional<string>;
  description?: Optional<string>;
  disableCRDHooks?: Optional<boolean>;
  disableOpenapiValidation?: Optional<boolean>;
  lint?: Optional<boolean>;
  manifest?: Optional<Record<string, any>>;
  maxHistory?: Optional<number>;
  recreatePods?: Optional<boolean>;
  renderSubchartNotes?: Optional<boolean>;
  replace?: Optional<boolean>;
  resourceNames?: Optional<Record<string, any>>;
  reuseValues?: Optional<boolean>;
}

/** What was deployed. */
export interface ReleaseStatus {
  name: string;
  namespace: string;
  chart: string;
  version: string;
  appVersion: string;
  revision: number;
  status: "deployed";
}

type Args = Partial<ChartRequest> & { chart: string; postrender?: string; timeout?: number } & Partial<
    Record<
      "disableWebhooks" | "allowNullValues" | "takeOwnership" | "waitForJobs" | "resetValues" | "forceUpdate",
      boolean
    >
  >;

const TYPE = "kubernetes:helm.sh/v3:Release";
const noRecord = "No Helm release record is made.";
const signature = {
  accepted: [
    ...commonArguments,
    "createNamespace",
    "disableWebhooks",
    "allowNullValues",
    "postrender",
    "takeOwnership",
    "timeout",
    "waitForJobs",
    "resetValues",
    "atomic",
    "forceUpdate",
  ],
  required: ["chart"],
  idle: {
    cleanupOnFail: "What a failed run has created stays in the stack. With atomic, it is removed.",
    recreatePods: "Change an annotation of the pod template.",
    reuseValues: "The program is the only source of values: put them all in it.",
    lint: "Run `helm lint` yourself; every plan validates the objects.",
    disableCRDHooks: "Use skipCrds.",
    disableOpenapiValidation: "The API server validates every object.",
    compat: "Remove it.",
    description: noRecord,
    manifest: noRecord,
    maxHistory: "The stack keeps its last ten revisions.",
    renderSubchartNotes: noRecord,
    replace: noRecord,
    resourceNames: noRecord,
  },
};

function withoutNulls(values: Fields): Fields {
  const kept = Object.fromEntries(Object.entries(values).filter(([, value]) => value !== null));
  return mapFields(kept, (value) => (isRecord(value) ? withoutNulls(value) : value));
}

async function expand(loading: Loading): Promise<{ status: ReleaseStatus; notes: unknown }> {
  const args = await loading.arguments<Args>(signature, "newer");
  checkArguments(args.repositoryOpts ?? {}, { accepted: repositoryArguments }, "repositoryOpts.");
  if (args.waitForJobs === false) loading.warn("waitForJobs: false has no effect. To wait for nothing, set skipAwait.");
  if (args.resetValues === false) loading.warn("resetValues: false has no effect. Values never carry over.");
  if (loading.expansion.cluster && !loading.expansion.installed) {
    loading.warn(
      "No Helm release record is made, so `helm list` won't show this release. Keelson manages its objects.",
    );
  }
  const { value = {}, secrets } = loading.withSecrecy<Fields | undefined>("values");
  const { automaticName, inherited, toFiles } = loading.expansion;
  const name = args.name || automaticName || loading.name;
  const adopt = args.takeOwnership || inherited?.release || undefined;
  const namespace = args.namespace ?? loading.expansion.namespace;
  const timeout = `${args.timeout}s`;
  const { contents, notes, revision } = await expandChart(
    loading,
    {
      ...args,
      name,
      namespace,
      values: { value: args.allowNullValues ? value : withoutNulls(value ?? {}), secrets },
      skipHooks: args.disableWebhooks || toFiles,
      adopt,
      postRenderer: args.postrender ? { command: args.postrender } : undefined,
    },
    {
      adopt,
      forceConflicts: args.forceUpdate || undefined,
      customTimeouts: args.timeout ? { create: timeout, update: timeout, delete: timeout } : undefined,
    },
  );
  const { name: chart, version, appVersion } = contents;
  return { status: { name, namespace, chart, version, appVersion, revision, status: "deployed" }, notes };
}

const FLAGS = [
  ...["allowNullValues", "atomic", "cleanupOnFail", "createNamespace", "dependencyUpdate", "devel", "disableCRDHooks"],
  ...["disableOpenapiValidation", "disableWebhooks", "forceUpdate", "lint", "recreatePods", "renderSubchartNotes"],
  ...["replace", "resetValues", "reuseValues", "skipAwait", "skipCrds", "verify", "waitForJobs"],
];
const OTHER_ARGUMENTS = [
  "description",
  "keyring",
  "manifest",
  "maxHistory",
  "postrender",
  "repositoryOpts",
  "timeout",
  "valueYamlFiles",
];

/** `helm.v4.Chart` under the arguments of Pulumi's Release. No Helm release record is made. */
export class Release extends ListedSource {
  /** The release name. */
  readonly name: Output<string>;
  readonly namespace: Output<string>;
  /** The chart's name and version, from its Chart.yaml. */
  readonly chart: Output<string>;
  readonly version: Output<string>;
  /** `namespace/name`. */
  readonly id: Output<string>;
  readonly values: Output<Record<string, any>>;
  /** The release's status. Whatever reads it waits until the objects are ready. */
  readonly status: Output<ReleaseStatus>;
  /** The objects' ids, under keys like `Deployment.apps/apps/v1`. */
  readonly resourceNames: Output<Record<string, string[]>>;
  /** The chart's `NOTES.txt`. It is secret if it shows a secret. */
  readonly notes: Output<string>;
  // As in Pulumi, the other arguments are Outputs too.
  declare readonly allowNullValues: Output<boolean>;
  declare readonly atomic: Output<boolean>;
  declare readonly cleanupOnFail: Output<boolean>;
  declare readonly createNamespace: Output<boolean>;
  declare readonly dependencyUpdate: Output<boolean>;
  declare readonly devel: Output<boolean>;
  declare readonly disableCRDHooks: Output<boolean>;
  declare readonly disableOpenapiValidation: Output<boolean>;
  declare readonly disableWebhooks: Output<boolean>;
  declare readonly forceUpdate: Output<boolean>;
  declare readonly lint: Output<boolean>;
  declare readonly recreatePods: Output<boolean>;
  declare readonly renderSubchartNotes: Output<boolean>;
  declare readonly replace: Output<boolean>;
  declare readonly resetValues: Output<boolean>;
  declare readonly reuseValues: Output<boolean>;
  declare readonly skipAwait: Output<boolean>;
  declare readonly skipCrds: Output<boolean>;
  declare readonly verify: Output<boolean>;
  declare readonly waitForJobs: Output<boolean>;
  declare readonly description: Output<string>;
  declare readonly keyring: Output<string>;
  declare readonly manifest: Output<Record<string, any>>;
  declare readonly maxHistory: Output<number>;
  declare readonly postrender: Output<string>;
  declare readonly repositoryOpts: Output<{ repo: string; username: string; password: string }>;
  declare readonly timeout: Output<number>;
  declare readonly valueYamlFiles: Output<asset.Asset[]>;

  constructor(name: string, args: ReleaseArgs, opts?: ComponentResourceOptions) {
    let status: ReleaseStatus | undefined;
    let notes: unknown;
    super(TYPE, name, args, opts, async (loading) => {
      ({ status, notes } = await expand(loading));
    });
    this.notes = afterExpansion(this, () => notes);
    for (const field of [...FLAGS, ...OTHER_ARGUMENTS]) {
      const value = output(getField(args, field) ?? (FLAGS.includes(field) ? false : undefined));
      Object.defineProperty(this, field, { value, writable: true, configurable: true });
    }
    const known = afterExpansion<ReleaseStatus>(this, () => status);
    this.name = known.name;
    this.namespace = known.namespace;
    this.chart = known.chart;
    this.version = known.version;
    this.id = afterExpansion(this, () => `${status?.namespace}/${status?.name}`);
    this.values = output(args?.values ?? {}) as Output<Record<string, any>>;
    this.status = afterExpansion(this, () =>
      derive(
        this.members.map(({ resource }) => fieldOutput(resource, "status")),
        () => status,
      ),
    );
    this.resourceNames = afterExpansion(this, () => {
      const names: Record<string, unknown[]> = {};
      for (const { apiVersion, kind, resource } of this.members) {
        const group = apiGroup(apiVersion);
        (names[`${kind}${group && `.${group}`}/${apiVersion}`] ??= []).push(resource.id);
      }
      return names;
    });
    if (getDeclaration(this)!.graph.mocked)
      defineFields(this, ["id", "name", "namespace", "chart", "version", "status", "resourceNames"]);
  }

  /** Not supported: there is no release record to read. */
  static get(..._args: unknown[]): never {
    throw unsupported("helm.v3.Release.get", "Read the release's objects with their classes' get().");
  }

  static override isInstance(value: unknown): value is Release {
    return hasType(value, TYPE);
  }
}
