import { createHash } from "node:crypto";
import {
  KeelsonError,
  type Expansion,
  type Fields,
  type HelmRecord,
  type LiveObject,
  type ObjectQuery,
  type ServedKind,
} from "@keelson/core";
import { withoutCredentials } from "../reader/download";
import { formatYaml } from "../reader/format";
import type { Loading } from "../source/loading";
import { maskedError, withDecoys, withoutSecrets } from "../source/secrets";
import { readContents, type Contents, type Entry } from "./contents";
import { findCrdFiles, kindsDefinedBy, readCrds } from "./crds";
import { apiVersionFlags, parseApiVersionFlag } from "./discovery";
import { fetchChart } from "./fetch";
import { Lookups, type Lookup } from "./lookups";
import { parseOutput, type Rendered } from "./output";
import { UNSTEADY, markRegenerated, withLaterTime } from "./regenerated";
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
}

export interface Output {
  objects: Rendered[];
  /** Undefined without a cluster. */
  record: HelmRecord | undefined;
  lookups: Lookup[];
}

/** A chart that has been fetched, with its values. */
export class LoadedChart {
  /** A digest of the chart and its values. */
  readonly inputs: string;
  /** Its `values` include those of the files. */
  readonly request: ChartRequest;
  readonly lookups: Lookups | undefined;
  /** The objects of its `crds/`, once `useCrds` has been called. */
  crds: Rendered[] = [];
  private readonly label: string;
  private readonly input: RenderInput;

  private constructor(
    private readonly workspace: Workspace,
    request: ChartRequest,
    private readonly expansion: Expansion,
    readonly contents: Contents,
    location: string,
    values: ChartValues,
  ) {
    const { name, namespace } = request;
    this.request = { ...request, values: values.merged };
    this.label = withoutCredentials(request.chart);
    this.input = { name, namespace, location, values: formatYaml(values.merged.value) };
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
      loading.warn(
        `version ${request.version} has no effect: ${label} is a local chart, at version ${contents.version}.`,
      );
    return new LoadedChart(workspace, request, loading.expansion, contents, location, values);
  }

  /** What it asks the cluster, by the look of its files. Values may hold templates too. */
  get asksFor(): "objects" | "apis" | undefined {
    if (this.mentions(/\blookup\s+["`$.(\\]/)) return "objects";
    return this.mentions(/\bAPIVersions\b/) ? "apis" : undefined;
  }

  /** Reads its `crds/`, and resolves to the files that count. Helm installs them before it renders the templates. */
  async useCrds(known?: string[]): Promise<string[]> {
    const files = known ?? (await findCrdFiles(this.workspace, this.input, this.contents, await this.kubeVersion()));
    if (!this.request.skipCrds)
      this.crds = readCrds(this.contents, files, { warn: this.warn, parseCache: this.expansion.parseCache });
    return files;
  }

  /** A digest of all that it can see beside its inputs and its lookups. */
  async environment(): Promise<string> {
    const apis = this.asksFor ? apiVersionFlags(await this.kinds()) : [];
    const facts = [await this.kubeVersion(), apis, this.contents.dotfilesDigest];
    return createHash("sha256").update(JSON.stringify(facts)).digest("base64url");
  }

  /** Renders it. With a cluster, each object says which of its values another rendering would not repeat. */
  async render(occasion: Occasion): Promise<Output> {
    const { values } = this.request;
    const renderings = [
      this.renderWith(this.input, occasion, this.warn).catch(async (error: unknown) => {
        const again = (other: Fields | undefined): Promise<Output> => this.renderWith(this.withValues(other), occasion);
        throw KeelsonError.isInstance(error) ? await maskedError(error, values, again) : error;
      }),
      this.renderLater(occasion).catch(() => undefined),
    ] as const;
    // None may outlive the workspace, even if the first fails.
    await Promise.allSettled(renderings);
    const [output, later] = await Promise.all(renderings);
    return later ? { ...output, objects: markRegenerated(output.objects, later.objects) } : output;
  }

  /** Renders it with other values in place of the secret ones. Undefined if there are none, or the chart refuses those. */
  async renderDecoys(occasion: Occasion): Promise<Output | undefined> {
    const { values } = this.request;
    if (values.secrets.length === 0) return undefined;
    return this.renderWith(this.withValues(withDecoys(values)), occasion).catch(() => undefined);
  }

  private readonly warn = (message: string): void => this.expansion.warn(withoutSecrets(message, this.request.values));

  private mentions(pattern: RegExp): boolean {
    return pattern.test(this.input.values) || this.contents.mentions(pattern);
  }

  private withValues(values: Fields | undefined): RenderInput {
    return { ...this.input, values: formatYaml(values ?? {}) };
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

  /** A second rendering, as if it were made at another time. */
  private async renderLater(occasion: Occasion): Promise<Output | undefined> {
    const { revision, anyNumber } = occasion;
    if (!this.lookups || !(anyNumber || this.mentions(UNSTEADY))) return undefined;
    const files = this.contents.files.map(([name, content]): Entry => {
      const text = content.toString("latin1");
      const shifted = /\.(md|json)$/.test(name) ? text : withLaterTime(text);
      return [name, shifted === text ? content : Buffer.from(shifted, "latin1")];
    });
    const isShifted = files.some(([, content], index) => content !== this.contents.files[index]?.[1]);
    const location = isShifted ? await this.workspace.writeChart(files) : this.input.location;
    const later = anyNumber && revision.isUpgrade ? { ...revision, number: revision.number + 1 } : revision;
    const shifted = { ...this.input, location, values: withLaterTime(this.input.values) };
    const other = { ...occasion, revision: later };
    return this.renderWith(shifted, other).catch(() => this.renderWith(this.input, other));
  }

  private async renderWith(input: RenderInput, occasion: Occasion, warn?: (message: string) => void): Promise<Output> {
    const { workspace, lookups, label } = this;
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
      };
    }
    const asked: [ObjectQuery, LiveObject[]][] = [];
    const lookup = async (query: ObjectQuery): Promise<LiveObject[]> => {
      const found = await lookups.answer(query, occasion.deployed, occasion.repeating);
      asked.push([query, found]);
      return found;
    };
    const { record, text, existenceChecks } = await renderOnCluster(
      workspace,
      input,
      { version, kinds, lookup },
      occasion.revision,
      {
        looksUp: this.asksFor === "objects",
      },
    );
    const objects = parseOutput(text, label, warn);
    // More checks than objects would mean that lookups were taken for checks, and that a password may have been missed.
    if (existenceChecks > objects.length)
      throw new KeelsonError(
        "This version of helm reads the cluster in a way that Keelson doesn't know. Use Helm 3.13 to 4.2.",
      );
    return { objects, record, lookups: lookups.record(asked, objects) };
  }
}
