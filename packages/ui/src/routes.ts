import { setTimeout as sleep } from "node:timers/promises";
import { KeelsonError } from "@keelson/core";
import * as engine from "@keelson/engine";
import { formatYaml } from "@keelson/sources";
import { HttpError } from "./access";
import type { ObjectView, RevisionDiff, SiteFacts, StackHistory, StackList } from "./api";
import { Monitors } from "./monitors";
import { toAdditionViews, toChangeView, toStepViews } from "./plan-view";
import { catalogue, clusterKinds, describeKind, searchFields } from "./schema";
import type { AnswerSource, SiteOptions } from "./sources";

function required(query: URLSearchParams, name: string): string {
  const value = query.get(name);
  if (!value) throw new HttpError(400, `The parameter ${name} is missing.`);
  return value;
}

function revisionNumber(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new HttpError(400, `"${text}" is not a revision's number.`);
  return Number(text);
}

function succeeded<T extends engine.Result>(result: T): T {
  if (!result.ok) throw new KeelsonError(result.errors.join("\n"));
  return result;
}

/** What is under `/api/`. Each route only reads, and the engine has masked what it returns. */
export class Routes {
  private readonly clusters = new Monitors<engine.ClusterMonitor>();
  private readonly stacks = new Monitors<engine.StackMonitor>();
  /** The contexts that the repository's stacks have been seen on. */
  private readonly contexts = new Set<string | undefined>();

  constructor(private readonly options: SiteOptions) {
    // The first request pays for loading the engine and setting up TLS, so it is made while the browser starts.
    this.clusterMonitor()
      .then(({ cluster }) => cluster.discovery.version())
      .catch(() => {});
  }

  async get(path: string, query: URLSearchParams): Promise<unknown> {
    try {
      return await this.route(path, query);
    } catch (error) {
      if (error instanceof HttpError) throw error;
      if (error instanceof (await engine.loadMonitors()).GoneError) throw new HttpError(404, error.message);
      const obstacle = await this.options.obstacle?.();
      throw obstacle ? new HttpError(410, obstacle) : error;
    }
  }

  private async route(path: string, query: URLSearchParams): Promise<unknown> {
    const { program, repository } = this.options;
    const [, context, stateNamespace, name, stack, part] =
      /^(?:contexts\/([^/]+)\/)?stacks\/([\w.-]+)\/([\w.-]+)\/([\w.-]+)(?:\/(\w+))?$/.exec(path) ?? [];
    if (name) return this.ofStack({ ...(await this.clusterOf(context)), stateNamespace, name, stack }, part, query);
    const cluster = async (): Promise<engine.ClusterMonitor["cluster"]> => (await this.clusterMonitor()).cluster;
    const read = (source: AnswerSource<unknown> | undefined): Promise<unknown> => {
      if (!source)
        throw new HttpError(404, "ui was started without that. Start it in a program's folder, or in a repository.");
      return source.read(query.has("replacing") ? Number(query.get("replacing")) : undefined);
    };
    switch (path) {
      case "site":
        return { file: program?.file, environments: repository?.environments() } satisfies SiteFacts;
      case "stacks":
        return this.stackList();
      case "plan":
        return read(program?.plan);
      case "repository":
        return read(repository?.overview());
      case "repository/graph":
        return read(repository?.graph(this.environment(query)));
      case "repository/plan":
        return read(repository?.plan(this.environment(query)));
      case "schema/fields":
        return searchFields(required(query, "q"), query.get("release") || undefined, cluster);
      case "schema":
        return catalogue(query.get("release") || undefined);
      case "schema/cluster":
        return clusterKinds(await cluster());
      case "schema/kind":
        return describeKind(required(query, "kind"), query.get("release") || undefined, cluster);
    }
    throw new HttpError(404, "There is no such route.");
  }

  async close(): Promise<void> {
    await Promise.all([this.clusters.closeAll(), this.stacks.closeAll()]);
  }

  private environment(query: URLSearchParams): string {
    const name = required(query, "stack");
    if (this.options.repository!.environments().includes(name)) return name;
    throw new HttpError(404, `The repository's settings name no stack "${name}".`);
  }

  /** The site's own cluster, or another that the repository deploys to. No other context of the kubeconfig is shown. */
  private async clusterOf(encoded: string | undefined): Promise<SiteOptions["cluster"]> {
    const { cluster, repository } = this.options;
    if (encoded === undefined) return cluster;
    const [context, overview] = [decodeURIComponent(encoded), repository?.overview()];
    while (overview?.latest.attempt === 0) await Promise.all([overview.read(), sleep(100)]);
    for (const standing of overview?.latest.value?.standings ?? []) this.contexts.add(standing.context);
    if (this.contexts.has(context)) return { ...cluster, context };
    throw new HttpError(404, `No stack of the repository is on the context "${context}".`);
  }

  private clusterMonitor(): Promise<engine.ClusterMonitor> {
    return this.clusters.get("", async () =>
      (await engine.loadMonitors()).ClusterMonitor.open(this.options.cluster, engine.flagName),
    );
  }

  private async stackList(): Promise<StackList> {
    const monitor = await this.clusterMonitor();
    return { context: monitor.cluster.target.context, ...(await monitor.stacks()) };
  }

  private async ofStack(
    settings: engine.StackSettings,
    part: string | undefined,
    query: URLSearchParams,
  ): Promise<unknown> {
    const invocation = { settings, options: { timeout: "10s" }, nameOption: engine.flagName };
    const monitor = (): Promise<engine.StackMonitor> =>
      this.stacks.get(JSON.stringify(settings), async () =>
        (await engine.loadMonitors()).StackMonitor.open(settings, engine.flagName),
      );
    switch (part) {
      case undefined:
        return (await monitor()).snapshot();
      case "object":
        return this.objectView(await monitor(), required(query, "id"));
      case "log": {
        const which = { container: required(query, "container"), previous: query.has("previous") };
        return { text: await (await monitor()).log(required(query, "id"), which) };
      }
      case "revisions": {
        const { revisions, repairs } = succeeded(await engine.revisions(invocation));
        return { revisions, repairs } satisfies StackHistory;
      }
      case "diff": {
        const numbers = [query.get("from") || [], required(query, "to")].flat().map(revisionNumber);
        const { from, to, summary, steps, outputChanges } = succeeded(await engine.diff(invocation, ...numbers));
        return {
          from,
          to,
          summary,
          steps: toStepViews(steps),
          outputs: outputChanges.map(toChangeView),
        } satisfies RevisionDiff;
      }
    }
    throw new HttpError(404, "There is no such route.");
  }

  private async objectView(monitor: engine.StackMonitor, id: string): Promise<ObjectView> {
    const { manifest, drift, additions, ...rest } = await monitor.details(id);
    return {
      ...rest,
      manifest: manifest === undefined ? undefined : formatYaml(manifest),
      drift: drift.map(toChangeView),
      additions: toAdditionViews(additions),
      location: (rest.urn && this.options.program?.locate(rest.urn)) ?? rest.location,
    };
  }
}
