import { createHash } from "node:crypto";
import {
  KeelsonError,
  replaceSecrets,
  type Expansion,
  type Fields,
  type HelmRecord,
  type LiveObject,
  type ObjectQuery,
  type ServedKind,
} from "@keelson/core";
import { withoutCredentials } from "../reader/download";
import { formatYaml } from "../reader/format";
import type { ManifestObject } from "../reader/manifests";
import type { Loading } from "../source/loading";
import { maskedError, withDecoys, withoutSecrets } from "../source/secrets";
import type { ClusterView } from "./cluster-proxy";
import { readContents, type Contents } from "./contents";
import { findCrdFiles, kindsDefinedBy, readCrds } from "./crds";
import { apiVersionFlags, parseApiVersionFlag } from "./discovery";
import { fetchChart } from "./fetch";
import { CALLS_NAMESPACE, CALLS_RANDOM, instrumentChart } from "./instrument";
import { passIntegers, type Integers } from "./integers";
import { Lookups, withDecoyData, type Lookup } from "./lookups";
import { secretValues } from "./notes";
import { parseOutput, type Rendered } from "./output";
import { CallRecorder, differingFrom, type RandomCall, type Supplier } from "./random-calls";
import { UNSTEADY } from "./regenerated";
import { renderOffline, renderOnCluster, type RenderInput, type Revision } from "./renderer";
import type { ChartRequest } from "./request";
import { type ChartValues, digestInputs } from "./values";
import { flag, type Workspace } from "./workspace";

/** The circumstances of a rendering. */
export interface Occasion {
  revision: Revision;
  /** The objects that the release has in the cluster. */
  deployed: readonly Rendered[];
  /** The lookups of the rendering that this one repeats. */
  repeating?: readonly Lookup[] | undefined;
  /** Whether what depends on the revision's number counts as regenerated. */
  anyNumber?: boolean;
  integers: Integers;
}

export interface Output {
  objects: Rendered[];
  /** Helm's record of the rendering, or undefined without a cluster. */
  record: HelmRecord | undefined;
  lookups: Lookup[];
  calls: RandomCall[];
}

/** How one rendering differs from a plain one. */
interface Variation {
  values?: Fields | undefined;
  /** What `lookup` finds in place of the real Secrets. */
  secrets?: "decoys" | "none";
  /** Supplies the results of random functions. The chart is instrumented only if this is set. */
  supply?: Supplier | undefined;
  warn?: (message: string) => void;
}

const NO_RESULTS: Supplier = () => undefined;

/** A chart that has been fetched, with its values. */
export class LoadedChart {
  /** A digest of the chart and its values. */
  readonly inputs: string;
  /** The request, whose `values` include those of the value files. */
  readonly request: ChartRequest;
  readonly lookups: Lookups | undefined;
  /** The objects of the chart's `crds/`, once `useCrds` has been called. */
  crds: Rendered[] = [];
  private readonly label: string;
  private readonly input: RenderInput;
  /** The program's own values. */
  readonly given: Fields | undefined;
  private instrumented: Promise<string> | undefined;

  private constructor(
    private readonly workspace: Workspace,
    request: ChartRequest,
    private readonly expansion: Expansion,
    readonly contents: Contents,
    location: string,
    values: ChartValues,
    /** Whether the program asks for the latest version, and names none. */
    readonly isLatest: boolean,
  ) {
    const { name, namespace } = request;
    this.request = { ...request, values: values.merged };
    this.label = withoutCredentials(request.chart);
    this.input = { name, namespace, location, values: formatYaml(values.merged.value), flags: [] };
    this.given = request.values.value;
    this.inputs = digestInputs(request, contents, values);
    this.lookups = expansion.cluster && new Lookups(expansion.cluster, request);
  }

  static async load(
    workspace: Workspace,
    request: ChartRequest,
    values: ChartValues,
    loading: Loading,
  ): Promise<LoadedChart> {
    const label = withoutCredentials(request.chart);
    const { location, local } = await fetchChart(workspace, request, loading);
    const contents = await readContents(location, label);
    const exact = /^v?(\d+\.\d+\.\d+\S*)$/.exec(request.version ?? "")?.[1];
    if (local && exact && exact !== contents.version.replace(/^v/, ""))
      throw new KeelsonError(
        `version is ${request.version}, but ${label} is a local chart, at version ${contents.version}. Give that version, or none.`,
      );
    const isPinned = local || exact || /\.(tgz|tar\.gz)(\?|$)|^oci:\/\/.*\/[^/]*[:@]/.test(request.chart);
    return new LoadedChart(workspace, request, loading.expansion, contents, location, values, !isPinned);
  }

  /** What the chart asks the cluster, by the look of its files. Values may hold templates too. */
  get asksFor(): "objects" | "apis" | undefined {
    if (this.mentions(/\blookup\s+["`$.(\\]/)) return "objects";
    return this.mentions(/\bAPIVersions\b/) ? "apis" : undefined;
  }

  /**
   * Reads the chart's `crds/`, and resolves to the files that count. Helm installs them before it renders the
   * templates.
   */
  async useCrds(known?: string[]): Promise<string[]> {
    const files = known ?? (await findCrdFiles(this.workspace, this.input, this.contents, await this.kubeVersion()));
    if (!this.request.skipCrds)
      this.crds = readCrds(this.contents, files, { warn: this.warn, parseCache: this.expansion.parseCache });
    return files;
  }

  /** A digest of all that the chart can see beside its inputs and its lookups. */
  async environment(): Promise<string> {
    const apis = this.asksFor ? apiVersionFlags(await this.kinds()) : [];
    const facts = [await this.kubeVersion(), apis, this.contents.dotfilesDigest];
    return createHash("sha256").update(JSON.stringify(facts)).digest("base64url");
  }

  /**
   * Renders the chart. With a cluster, its calls of random functions are recorded.
   * @param supply gives them their results. By default each gets a new one
   */
  async render(occasion: Occasion, supply = NO_RESULTS): Promise<Output> {
    const { values } = this.request;
    const { warn } = this;
    const plain = (): Promise<Output> =>
      this.renderWith(occasion, { warn }).catch(async (error: unknown) => {
        const read = ((await this.lookups?.secrets()) ?? []).flatMap(secretValues);
        const secrets = [...values.secrets.map((path) => ["given", ...path]), ...(read.length > 0 ? [["read"]] : [])];
        const again = ({ given = {} }: { given: Fields | undefined }): Promise<Output> =>
          this.renderWith(occasion, { values: given, secrets: "decoys" });
        const input = { value: { given: values.value, read }, secrets };
        throw KeelsonError.isInstance(error) ? await maskedError(error, input, again) : error;
      });
    if (!this.lookups || !this.mentions(CALLS_RANDOM)) return plain();
    return this.renderWith(occasion, { warn, supply }).catch(async (error: unknown) => {
      // A fault of the chart is told in the chart's own words. Any other message may quote a random value.
      await plain();
      if (!KeelsonError.isInstance(error) || !error.message.startsWith("helm")) throw error;
      const [place = "one of its templates"] = /[\w./-]*templates\/[\w./-]+:\d+/.exec(error.message) ?? [];
      throw new KeelsonError(
        `The chart's random values can't be kept: ${place} fails with them. Set them in its values.`,
      );
    });
  }

  /**
   * Renders the chart with another result for each random call, at a later time. Undefined if that could show nothing.
   */
  async renderDifferently(occasion: Occasion, { calls, objects }: Output): Promise<Output | undefined> {
    const { revision, anyNumber } = occasion;
    // Without a cluster no value can be kept, and it only matters whether a Secret has one.
    if (
      !this.expansion.cluster &&
      objects.some(({ object }) => object.kind === "Secret") &&
      this.mentions(CALLS_RANDOM)
    )
      return this.render(occasion);
    if (!this.lookups || !(anyNumber || calls.length > 0 || this.mentions(UNSTEADY))) return undefined;
    const other = anyNumber ? { ...occasion, revision: { ...revision, number: revision.number + 1 } } : occasion;
    return this.renderWith(other, { supply: calls.length > 0 ? differingFrom(calls) : undefined }).catch(() =>
      this.render(other),
    );
  }

  /**
   * Renders the chart with other values in place of the secret ones, and of those in the Secrets that it looks up.
   * Returns undefined if there are none. A chart that refuses those is rendered without its secrets. If it refuses that
   * too, the output is empty, so that every value counts as secret.
   */
  async renderDecoys(occasion: Occasion, calls: readonly RandomCall[] = []): Promise<Output | undefined> {
    const { values } = this.request;
    if (values.secrets.length === 0 && !(await this.lookups?.secrets())?.length) return undefined;
    const render = (other: unknown, secrets: Variation["secrets"], supply?: Supplier): Promise<Output> =>
      this.renderWith(occasion, { values: (other ?? {}) as Fields, secrets, supply });
    // Supplied results spare helm the making of keys.
    return render(withDecoys(values), "decoys", calls.length > 0 ? differingFrom(calls) : undefined)
      .catch(() => render(withDecoys(values), "none"))
      .catch(() =>
        render(
          replaceSecrets(values.value, values.secrets, () => null),
          "none",
        ),
      )
      .catch(() => ({ objects: [], record: undefined, lookups: [], calls: [] }));
  }

  /** The live object that has a rendered object's name. */
  async readLive({ apiVersion, kind, metadata }: ManifestObject): Promise<LiveObject | undefined> {
    const { name, namespace = this.request.namespace } = metadata;
    return (await this.expansion.cluster?.read({ apiVersion, kind, namespace, name }))?.[0];
  }

  /** Whether the user has asked to replace the chart, or this Secret of it, which gives it new random values. */
  readonly isRotated = ({
    object: { apiVersion, kind, metadata },
  }: {
    object: LiveObject | ManifestObject;
  }): boolean => {
    const { name, namespace = this.request.namespace } = metadata;
    const { isReplaced } = this.expansion;
    return isReplaced() || (kind === "Secret" && isReplaced({ apiVersion, kind, namespace, name }));
  };

  private readonly warn = (message: string): void => this.expansion.warn(withoutSecrets(message, this.request.values));

  private mentions(pattern: RegExp): boolean {
    return pattern.test(this.input.values) || this.contents.mentions(pattern);
  }

  private async kubeVersion(): Promise<string | undefined> {
    const { cluster, kubeVersion } = this.expansion;
    return this.request.kubeVersion?.replace(/^v?/, "v") ?? (await cluster?.version()) ?? kubeVersion;
  }

  private async kinds(): Promise<ServedKind[]> {
    const served = (await this.expansion.cluster?.kinds()) ?? [];
    const all = [
      ...served,
      ...this.crds.flatMap(kindsDefinedBy),
      ...(this.request.apiVersions ?? []).map(parseApiVersionFlag),
    ];
    const byName = new Map<string, ServedKind>();
    for (const one of all)
      if (!byName.has(`${one.apiVersion}/${one.kind}`)) byName.set(`${one.apiVersion}/${one.kind}`, one);
    return [...byName.values()];
  }

  private async renderWith(occasion: Occasion, { values: other, secrets, supply, warn }: Variation): Promise<Output> {
    const { workspace, lookups, label, request } = this;
    const { values, flags: settings } = passIntegers(
      { ...request.values, value: other ?? request.values.value },
      this.given,
      occasion.integers,
    );
    const location = supply
      ? await (this.instrumented ??= workspace.writeChart(instrumentChart(this.contents.files)))
      : this.input.location;
    const input = { ...this.input, location, values: formatYaml(values), flags: settings };
    const [version, kinds] = await Promise.all([this.kubeVersion(), this.kinds()]);
    if (!lookups || !version) {
      const flags = [
        ...flag("kube-version", version),
        ...apiVersionFlags(kinds).flatMap((api) => flag("api-versions", api)),
      ];
      return {
        objects: parseOutput(await renderOffline(workspace, input, flags), label, warn),
        record: undefined,
        lookups: [],
        calls: [],
      };
    }
    const asked: [ObjectQuery, LiveObject[]][] = [];
    let recorder = new CallRecorder(NO_RESULTS);
    const lookup = async (query: ObjectQuery): Promise<LiveObject[]> => {
      if (query.namespace === CALLS_NAMESPACE) return [recorder.lookup(query.name ?? "")];
      const all = await lookups.answer(query, occasion.deployed, occasion.repeating);
      // A chart that finds its Secret takes the old values from there.
      const found = all.filter(
        (object) =>
          !(object.kind === "Secret" && lookups.declared(object, occasion.deployed) && this.isRotated({ object })),
      );
      asked.push([query, found]);
      if (query.kind !== "Secret" || !secrets) return found;
      return secrets === "decoys" ? found.map(withDecoyData) : [];
    };
    const newView = (): ClusterView => (
      (recorder = new CallRecorder(supply ?? NO_RESULTS)),
      { version, kinds, lookup }
    );
    const { record, text, existenceChecks } = await renderOnCluster(workspace, input, newView, occasion.revision, {
      looksUp: supply !== undefined || this.asksFor === "objects",
    });
    const objects = parseOutput(text, label, warn);
    // More checks than objects would mean that lookups were taken for checks, and that a password may have been missed.
    if (existenceChecks > objects.length)
      throw new KeelsonError(
        "This version of helm reads the cluster in a way that Keelson doesn't know. Use Helm 3.13 to 4.2.",
      );
    return { objects, record, lookups: lookups.record(asked, objects), calls: recorder.calls };
  }
}
