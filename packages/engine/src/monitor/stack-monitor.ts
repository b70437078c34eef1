import type { KubeObject } from "@keelson/cluster";
import { KeelsonError, type SecretPath } from "@keelson/core";
import { type Surroundings, type Verdict, assess, judgeReadiness, needsSurroundings } from "@keelson/readiness";
import { isCertificateStep } from "../features/certificates";
import { editMark } from "../manifests/manifest";
import { notePodSecrets } from "../manifests/pod-secrets";
import { hasDrifted } from "../model/drift";
import type { Entry } from "../model/entry";
import { DiagnosticError, type OptionNamer } from "../model/errors";
import type { Step } from "../model/events";
import { HOME, type ObjectName, formatTitle } from "../model/identity";
import { type ResolvedNode, isKeyedNode } from "../model/nodes";
import { shortHash } from "../model/owner";
import type { StackSettings } from "../model/settings";
import { readDeployed } from "../operations/preparation";
import { NO_REVISION, lastGoodSource } from "../operations/measure";
import { NOTHING, inspectable, watchedSurroundings } from "../pipeline/live/diagnosis";
import { LiveObjects } from "../pipeline/live/live-objects";
import { Program } from "../pipeline/resolve/program";
import { unless } from "../refusals/answers";
import { objectEntry } from "../roles/object/entry";
import { KNOWN } from "../session/connection";
import type { Inventory } from "../state/inventory";
import { activeHolder } from "../state/lock";
import { secretsIn } from "../state/masking";
import { lastGood } from "../state/revisions";
import { Measurement, Monitor, storedFacts } from "./monitor";
import { listContainers, readEvents, shownManifest, tailLog } from "./object-details";
import type { LiveHealth, ObjectDetails, ObjectSummary, StackSnapshot } from "./types";
import { FORBIDDEN, WatchedObjects } from "./watched-objects";

/** How many entries a large stack has. */
const LARGE = 1_000;

/** One version of a stack's state. */
interface Deployed {
  version: string | undefined;
  inventory: Inventory;
  hasRevision: boolean;
  /** As the last good revision has them, by key. */
  nodes: Map<string, ResolvedNode>;
  liveObjects: LiveObjects;
}

/** What an id of the latest snapshot stands for. A pod has no entry. */
interface Shown {
  summary: ObjectSummary;
  entry?: Entry;
  live: KubeObject | undefined;
  /** Where the live object has secrets. */
  secrets: readonly SecretPath[];
  pods: Shown[];
}

const shownEntries = ({ entries }: Inventory): Entry[] =>
  [...entries.values()].filter(({ tag }) => tag === "object" || tag === "patch");

/** One stack, kept current by watches. It needs no program, and takes no lock. */
export class StackMonitor extends Monitor {
  private deployed: Deployed | undefined;
  private shown = new Map<string, Shown>();
  private latest: Promise<StackSnapshot> | undefined;
  private readonly watched = new WatchedObjects(this.session);
  private readonly drift = new Measurement(1_000);
  /** The digest of the objects as they were when drift was last measured. */
  private measuredVersion: string | undefined;
  /** A watch replaces an object that has changed, so each is judged once. */
  private verdicts = new WeakMap<KubeObject, Promise<Verdict>>();
  private readonly marks = new WeakMap<KubeObject, string>();
  private readonly cleaners = new WeakMap<KubeObject, (text: string) => string>();
  private readonly podSecrets = new WeakMap<KubeObject, SecretPath[]>();

  static async open(settings: StackSettings, nameOption: OptionNamer): Promise<StackMonitor> {
    return new StackMonitor(await Monitor.openSession(settings, nameOption));
  }

  /** Drift is measured in the background, and comes with a later call. */
  snapshot(): Promise<StackSnapshot> {
    return (this.latest ??= this.worded(() => this.look()).finally(() => (this.latest = undefined)));
  }

  details(id: string): Promise<ObjectDetails> {
    return this.worded(async () => {
      const { session } = this;
      const { summary, entry, live, secrets, pods } = await this.find(id);
      const { liveObjects, nodes } = this.deployed!;
      const isPod = live?.apiVersion === "v1" && live.kind === "Pod";
      // This makes the Secrets that it reads known.
      if (live) await inspectable(live, session.connections.home, session).cleanerFor(live);
      const isUnwell = live && entry && summary.health.state !== "ready";
      const step = this.drift.steps?.find((one) => one.id === id);
      return {
        urn: summary.urn,
        health: isUnwell
          ? await liveObjects.assessHealth(session.connections.home, live, nodes.get(entry.key))
          : summary.health,
        manifest: live && shownManifest(live, secrets, session.report),
        drift: step?.changes?.filter(({ drift }) => drift) ?? [],
        additions: step?.additions ?? [],
        location: step?.location,
        events: live ? await readEvents(live, session) : [],
        containers: listContainers(
          (isPod ? [{ summary, live }] : pods).map((pod) => ({ summary: pod.summary, live: pod.live! })),
        ),
      };
    });
  }

  /** The last lines of a container of one of the stack's pods. */
  log(id: string, query: { container: string; previous: boolean }): Promise<string> {
    return this.worded(async () => {
      const { live } = await this.find(id);
      if (live?.kind !== "Pod") throw new KeelsonError("Only a pod has a log.");
      return tailLog(live, query, this.session);
    });
  }

  private async find(id: string): Promise<Shown> {
    if (!this.shown.has(id)) await this.snapshot();
    const found = this.shown.get(id);
    if (!found) throw new DiagnosticError("not-found", "The stack has no such object. It may have been deleted.");
    return found;
  }

  private async look(): Promise<StackSnapshot> {
    const { connections, owner, signal } = this.session;
    const { cluster } = connections.home;
    const place = { namespace: owner.stateNamespace, name: owner.stateName };
    const [head, lease] = await Promise.all([
      cluster.get({ resource: KNOWN.secrets, ...place }, { signal, metadataOnly: true }),
      cluster.get({ resource: KNOWN.leases, ...place }, { signal }).catch(unless(403)),
    ]);
    const isFirst = !this.deployed;
    const deployed = await this.load(head?.metadata.resourceVersion);
    const running = activeHolder(lease);
    const { steps } = this.drift;
    const error = this.drift.error ?? (running || lastGood(deployed.inventory) ? undefined : NO_REVISION);
    this.shown = await this.describeAll(deployed, running ? [] : (steps ?? []));
    // The first picture must not wait for it. And half way through a run, all that it has changed would pass for drift.
    if (!isFirst && !running && this.drift.isDue) {
      const version = this.objectsVersion();
      if (version !== this.measuredVersion || !steps) void this.drift.take(this.session, deployed.inventory);
      this.measuredVersion = version;
    }
    return {
      ...storedFacts(owner, deployed.inventory, this.session),
      running,
      objects: [...this.shown.values()].map(({ summary }) => summary),
      expiring: (steps ?? []).filter(isCertificateStep).map((step) => `${formatTitle(step)}: ${step.health?.message}`),
      drift: error ? { state: "failed", message: error } : { state: steps && !running ? "measured" : "measuring" },
    };
  }

  /** What changes when one of the stack's objects is edited, deleted or made again. */
  private objectsVersion(): string {
    const markOf = (live: KubeObject): string =>
      this.marks.get(live) ?? this.marks.set(live, shortHash(editMark(live))).get(live)!;
    return shortHash([...this.shown.values()].map(({ entry, live }) => (entry && live ? markOf(live) : "")).join(""));
  }

  private async load(version: string | undefined): Promise<Deployed> {
    const { session, deployed: earlier } = this;
    const isCurrent = earlier !== undefined && earlier.version === version;
    if (isCurrent && earlier.hasRevision) return earlier;
    const inventory = isCurrent ? earlier.inventory : await readDeployed(session);
    if (!isCurrent) this.watched.reset(shownEntries(inventory).filter(({ cluster }) => cluster === HOME));
    session.report.redactor.recognize = (text) => secretsIn(text, inventory);
    session.report.redactor.addSecrets(inventory.facts.outputs);
    // The revision only adds the objects' own `waitUntil`, which the first picture of a large stack does without.
    const hasRevision = earlier !== undefined || inventory.entries.size <= LARGE;
    // A stack whose revision can't be read still has its objects. The measurement of drift says what is wrong.
    const source = hasRevision ? await lastGoodSource(session, inventory).catch(() => undefined) : undefined;
    const program = (await source?.()) ?? new Program([]);
    const nodes = new Map(program.nodes.filter(isKeyedNode).map((node) => [node.key, node]));
    [this.drift.steps, this.verdicts] = [undefined, new WeakMap()];
    const liveObjects = new LiveObjects(session, program, inventory.entries);
    return (this.deployed = { version, inventory, hasRevision, nodes, liveObjects });
  }

  private async describeAll(deployed: Deployed, steps: readonly Step[]): Promise<Map<string, Shown>> {
    const { report } = this.session;
    const entries = shownEntries(deployed.inventory);
    const own = entries.filter(({ cluster }) => cluster === HOME);
    const [pods, seen] = await Promise.all([
      this.watched.podsOf(own),
      Promise.all(own.map(async (entry) => [entry, await this.watched.find(entry)] as const)),
    ]);
    // A run that failed has left no revision, so the secrets that it deployed are known from their objects alone.
    for (const [{ secrets }, value] of seen)
      if (secrets && typeof value === "object" && !this.verdicts.has(value))
        report.redactor.addSecrets({ value, secrets });
    for (const [entry, live] of seen) {
      const origin = { workload: live === FORBIDDEN ? undefined : live, secrets: entry.secrets ?? [] };
      for (const pod of pods.get(entry) ?? [])
        if (!this.verdicts.has(pod)) this.podSecrets.set(pod, notePodSecrets(pod, origin, report.redactor));
    }

    const found = new Map(seen);
    const measured = new Map(steps.map((step) => [step.id, step]));
    const shown = new Map<string, Shown>();
    const add = (
      key: string,
      object: ObjectName,
      more: Omit<ObjectSummary, "id" | keyof ObjectName>,
      rest: Omit<Shown, "summary" | "pods">,
    ): Shown => {
      const { apiVersion, kind, name, namespace } = object;
      // Two names that are made from secrets may look the same.
      const id = shown.has(report.shownName(key)) ? `${report.shownName(key)}#${shown.size}` : report.shownName(key);
      const names = { name: report.shownName(name), namespace: namespace && report.shownName(namespace) };
      return shown.set(id, { summary: { id, apiVersion, kind, ...names, ...more }, pods: [], ...rest }).get(id)!;
    };
    for (const entry of entries) {
      const live = found.get(entry);
      const component = (entry.component ?? []).map((name) => report.shownName(name));
      const step = measured.get(report.shownName(entry.key));
      const health = await this.entryHealth(entry, live, deployed);
      // A measurement may be older than the object's deletion, or than its return.
      const isMeasured = (step?.health?.state === "missing") === (health.state === "missing");
      const facts = {
        urn: report.shownName(entry.urn),
        component,
        needs: entry.after.map((key) => report.shownName(key)),
        health,
        drifted: (step && isMeasured && hasDrifted(step)) || undefined,
        unchecked: step?.unchecked,
        heldUntil: step?.heldUntil,
      };
      const parent = add(entry.key, entry, facts, {
        entry,
        live: live === FORBIDDEN ? undefined : live,
        secrets: entry.secrets ?? [],
      });
      for (const pod of pods.get(entry) ?? []) {
        const health = await this.health(
          pod,
          () => judgeReadiness(pod),
          () => ({ ...NOTHING, pods: [pod] }),
        );
        const name = { ...pod, ...pod.metadata };
        parent.pods.push(
          add(
            `pod/${name.namespace}/${name.name}`,
            name,
            { component, needs: [parent.summary.id], health },
            { live: pod, secrets: this.podSecrets.get(pod) ?? [] },
          ),
        );
      }
    }
    for (const { summary } of shown.values()) summary.needs = summary.needs.filter((id) => shown.has(id));
    return shown;
  }

  private entryHealth(
    entry: Entry,
    live: KubeObject | typeof FORBIDDEN | undefined,
    { inventory, liveObjects, nodes }: Deployed,
  ): LiveHealth | Promise<LiveHealth> {
    if (entry.cluster !== HOME)
      return {
        state: "unknown",
        message: `It is in another cluster: context ${inventory.facts.contexts[entry.cluster]}.`,
      };
    if (live === FORBIDDEN) return { state: "unknown", message: "This user may not read it." };
    if (!live)
      return objectEntry(entry)?.completed
        ? { state: "ready", message: "completed" }
        : { state: "missing", message: "It is not in the cluster." };
    const { home } = this.session.connections;
    return this.health(
      live,
      () => liveObjects.judgeReadiness(home, live, nodes.get(entry.key)),
      () => watchedSurroundings(home, live),
    );
  }

  /** An object that is not well is assessed at each look, since what is around it changes without it. */
  private async health(
    live: KubeObject,
    judge: () => Verdict | Promise<Verdict>,
    around: () => Surroundings,
  ): Promise<LiveHealth> {
    const { session } = this;
    try {
      if (!this.verdicts.has(live)) this.verdicts.set(live, Promise.resolve().then(judge));
      const verdict = await this.verdicts.get(live)!;
      if (!needsSurroundings(live, verdict)) return { state: "ready" };
      const { state, message, problems } = assess(live, verdict, around());
      if (state === "ready") return { state };
      if (!this.cleaners.has(live))
        this.cleaners.set(live, await inspectable(live, session.connections.home, session).cleanerFor(live));
      return { state, message: this.cleaners.get(live)!(problems[0]?.message ?? message!) };
    } catch (error) {
      return { state: "unknown", message: session.report.explain(error) };
    }
  }
}
