import { errorMessage } from "@keelson/core";
import { type ChangeMonitor, type Observations, type StackEvent, flagName, loadMonitors, memo } from "@keelson/engine";

/** The id of the stack that a run is on: `STATE-NAMESPACE/NAME/STACK`. */
export const stackIdOf = ({ stateNamespace, name, stack }: Extract<StackEvent, { type: "start" }>): string =>
  `${stateNamespace}/${name}/${stack}`;

/** What the runs of one attempt have looked at, by context. */
export class Observed {
  readonly began = Date.now();
  readonly byContext = new Map<string, Observations>();
  private readonly contexts = new Map<unknown, string>();

  /** @param run tells the events of several runs apart */
  note(event: StackEvent, run?: unknown): void {
    if (event.type === "start") this.contexts.set(run, event.context);
    const home = this.contexts.get(run);
    if (home === undefined) return;
    const of = (context = home): Observations =>
      memo(this.byContext, context, () => ({ objects: [], requests: [], stacks: [] }));
    if (event.type === "start") of().stacks.push(stackIdOf(event));
    if (event.type === "request" && event.method === "GET" && [200, 404].includes(event.status ?? 0))
      of().requests.push({ path: event.url.split("?")[0]!, exists: event.status === 200 });
    if (event.type !== "plan") return;
    for (const { apiVersion, kind, namespace, name, op, cluster } of event.steps)
      of(cluster).objects.push({ apiVersion, kind, namespace, name, exists: op !== "create" });
  }
}

/** Watches, in each cluster, what the latest attempt has looked at. */
export class ObservedClusters {
  private readonly monitors = new Map<string, ChangeMonitor>();
  /** The contexts whose watches follow the latest attempt. */
  private readonly current = new Set<string>();
  private readonly failed = new Set<string>();
  private observed = new Observed();

  constructor(private readonly kubeconfig: string | undefined) {}

  /** Notes how the clusters are, before an attempt looks at them. */
  reset(): void {
    for (const monitor of this.monitors.values()) monitor.reset();
  }

  follow(observed: Observed): void {
    this.observed = observed;
    this.current.clear();
  }

  /** Whether a cluster has changed since the latest attempt, and why any of them can't tell. */
  async check(): Promise<{ hasChanged: boolean; failures: string[] }> {
    const failures: string[] = [];
    const checks = [...this.observed.byContext].map(async ([context, observations]) => {
      try {
        const hasChanged = await (await this.monitor(context, observations)).hasChanged();
        // Whatever happened during an outage has been missed.
        return this.failed.delete(context) || hasChanged;
      } catch (error) {
        failures.push(errorMessage(error));
        this.failed.add(context);
        await this.closeOne(context);
        return false;
      }
    });
    return { hasChanged: (await Promise.all(checks)).includes(true), failures };
  }

  async close(): Promise<void> {
    await Promise.all([...this.monitors.keys()].map((context) => this.closeOne(context)));
  }

  private async monitor(context: string, observations: Observations): Promise<ChangeMonitor> {
    const { kubeconfig, observed } = this;
    const monitor =
      this.monitors.get(context) ??
      (await (await loadMonitors()).ChangeMonitor.open({ kubeconfig, context }, flagName));
    this.monitors.set(context, monitor);
    if (this.current.has(context)) return monitor;
    this.current.add(context);
    await monitor.watch(observations, observed.began);
    return monitor;
  }

  private async closeOne(context: string): Promise<void> {
    const monitor = this.monitors.get(context);
    this.monitors.delete(context);
    this.current.delete(context);
    await monitor?.close();
  }
}
