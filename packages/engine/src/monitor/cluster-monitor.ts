import type { Cluster, KubeObject } from "@keelson/cluster";
import { Redactor } from "@keelson/core";
import pLimit from "p-limit";
import { countConditions } from "../model/drift";
import type { OptionNamer } from "../model/errors";
import { ownsObject } from "../model/nodes";
import { Owner } from "../model/owner";
import type { StackSettings } from "../model/settings";
import type { FoundStack } from "../operations/preparation";
import { visibleStacks } from "../operations/stacks";
import { unless } from "../refusals/answers";
import { roles } from "../roles";
import { KNOWN } from "../session/connection";
import type { Session } from "../session/session";
import { Inventory } from "../state/inventory";
import { activeHolder } from "../state/lock";
import { restoreMasking } from "../state/masking";
import { STATE_LABEL, STATE_OF_LABEL } from "../state/state-secrets";
import { Measurement, Monitor, storedFacts } from "./monitor";
import type { StackOverview } from "./types";

const MEASURE_EVERY = 15_000;

interface KnownStack {
  version: string | undefined;
  session: Session;
  inventory: Inventory;
  measurement: Measurement;
}

/** All the stacks of a cluster. An inventory is read again only when it has changed. */
export class ClusterMonitor extends Monitor {
  private readonly known = new Map<string, KnownStack>();
  private readonly oneAtATime = pLimit(1);

  static async open(settings: Omit<StackSettings, "name">, nameOption: OptionNamer): Promise<ClusterMonitor> {
    // A session needs a stack's name, though this is about no stack in particular.
    return new ClusterMonitor(await Monitor.openSession({ ...settings, name: "keelson" }, nameOption));
  }

  get cluster(): Cluster {
    return this.session.connections.home.cluster;
  }

  /** Health and drift are measured in the background, and come with a later call. */
  stacks(): Promise<{ stacks: StackOverview[]; warnings: string[] }> {
    return this.worded(async () => {
      const [found, locks] = await Promise.all([visibleStacks(this.session), this.locks()]);
      for (const id of this.known.keys()) if (!found.some((one) => one.id === id)) this.known.delete(id);
      found.sort((a, b) => a.id.localeCompare(b.id));
      const stacks = await Promise.all(found.map((one) => this.overview(one, locks)));
      // Half way through a run, all that it has changed would pass for drift.
      const idle = found.flatMap(({ id }, index) => (stacks[index]!.running ? [] : (this.known.get(id) ?? [])));
      const smallestFirst = idle.sort((a, b) => a.inventory.entries.size - b.inventory.entries.size);
      for (const { measurement, session, inventory } of smallestFirst)
        if (measurement.isDue) void measurement.take(session, inventory, this.oneAtATime);
      return { stacks, warnings: this.session.report.warnings };
    });
  }

  private async locks(): Promise<KubeObject[]> {
    const { signal, owner } = this.session;
    const list = (namespace?: string): Promise<KubeObject[] | undefined> =>
      this.cluster
        .list({ resource: KNOWN.leases, namespace, labelSelector: `${STATE_LABEL}=lock` }, { signal })
        .catch(unless(403));
    return (await list()) ?? (await list(owner.stateNamespace)) ?? [];
  }

  private async overview({ id, version }: FoundStack, locks: readonly KubeObject[]): Promise<StackOverview> {
    const [stateNamespace = "", name = "", stack = ""] = id.split("/");
    try {
      const owner = new Owner(stateNamespace, name, stack);
      const running = activeHolder(locks.find(({ metadata }) => metadata.labels?.[STATE_OF_LABEL] === owner.hash));
      const { inventory, measurement } = await this.read(owner, version);
      return {
        ...storedFacts(owner, inventory, this.session),
        running,
        objects: [...inventory.entries.values()].filter(ownsObject).length,
        condition: measurement.steps && countConditions(measurement.steps),
        error: measurement.error,
      };
    } catch (error) {
      this.session.signal.throwIfAborted();
      return { name, stack, stateNamespace, error: this.session.report.explain(error) };
    }
  }

  private async read(owner: Owner, version: string | undefined): Promise<KnownStack> {
    const earlier = this.known.get(owner.id);
    if (earlier && earlier.version === version) return earlier;
    const session = { ...this.session, owner, report: this.session.report.muted(new Redactor()) };
    const inventory = await Inventory.read(session.connections.home, owner, roles, { signal: session.signal });
    restoreMasking(inventory, session.report.redactor);
    const known = { version, session, inventory, measurement: new Measurement(MEASURE_EVERY) };
    this.known.set(owner.id, known);
    return known;
  }
}
