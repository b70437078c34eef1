import { setTimeout as sleep } from "node:timers/promises";
import type { Address, KubeObject } from "@keelson/cluster";
import { groupKind as toGroupKind } from "@keelson/core";
import { type Problem, type Verdict, afterChange, withoutGrace } from "@keelson/readiness";
import { withValue } from "../../manifests/edits";
import { formatDuration } from "../../model/durations";
import { DiagnosticError } from "../../model/errors";
import { JOB, isBuiltIn } from "../../model/identity";
import type { NodeId, ResolvedNode } from "../../model/nodes";
import type { ClusterConnection } from "../../session/connection";
import type { Session } from "../../session/session";
import type { Progress } from "../apply/progress";
import { diagnose, inspectable, watchedProblems } from "../live/diagnosis";
import type { LiveObjects } from "../live/live-objects";
import { ReadinessDeadline } from "./deadline";
import { rerunHint, whatHolds } from "./hints";
import { type Sighting, observe } from "./observer";

/** How long a controller that may have nothing to say is given, after an object's creation or change. */
const CONTROLLER_GRACE = 10_000;

interface ReadinessOptions {
  /** The resource whose `waitUntil` applies. */
  node?: ResolvedNode;
  timeout?: number | undefined;
  /** A test of readiness that takes the place of every other. */
  judge?: ((object: KubeObject) => Verdict) | undefined;
  /** Set if the write has changed the object's spec. */
  isChanged?: boolean | undefined;
}

/** Waits for objects to be ready, or gone, on watches that the whole run shares. */
export class Waiter {
  private progressAt = Date.now();
  /** How many steps are under way that may cure what others wait for. */
  private cures = 0;
  /** The objects that are on their way to being ready. What a controller reports as an error may only await them. */
  private readonly underWay = new Set<KubeObject>();
  /** By node: the problem of an object whose containers don't get ready, while that lasts. */
  readonly stalled = new Map<NodeId, Problem>();
  /** By UID: the last states of objects that were watched ahead and have gone. */
  private readonly ended = new Map<string | undefined, KubeObject>();

  constructor(
    private readonly session: Session,
    /** The live objects of the current stage. */
    public liveObjects: LiveObjects,
  ) {}

  /** Patience runs out only while nothing in the stack gets anywhere. */
  noteProgress(): void {
    this.progressAt = Date.now();
  }

  /** Patience doesn't run out during this work. */
  async patiently<T>(work: () => Promise<T>): Promise<T> {
    this.cures++;
    return work().finally(() => (this.cures--, this.noteProgress()));
  }

  /** An object's states, for as long as the caller reads them. */
  observe(connection: ClusterConnection, address: Address, known?: KubeObject): AsyncGenerator<Sighting, never> {
    const selections =
      known && this.session.owner.labels(known) ? this.liveObjects.selectionsFor(connection, address) : [];
    const ended = this.ended.get(known?.metadata.uid);
    return observe(connection, address, selections, ended ?? known, this.session.signal);
  }

  /** Starts watching for an object that is about to be created, so that its last state is seen however soon it goes. */
  async watchAhead(connection: ClusterConnection, address: Address): Promise<void> {
    for (const selection of this.liveObjects.selectionsFor(connection, address)) {
      const mirror = connection.cluster.follow(selection);
      mirror.subscribe((object, deleted) => deleted && this.ended.set(object.metadata.uid, object), address);
      if (
        await mirror.synced.then(
          () => true,
          () => false,
        )
      )
        return;
    }
  }

  /** Resolves to the object once it is ready. Otherwise it throws, with the cause. */
  async ready(
    work: Progress,
    connection: ClusterConnection,
    written: KubeObject,
    options: ReadinessOptions = {},
  ): Promise<KubeObject> {
    const stop = this.session.onWait?.(inspectable(written, connection, this.session));
    return this.untilReady(work, connection, written, options).finally(() => {
      if (options.node) this.stalled.delete(options.node.id);
      this.underWay.delete(written);
      return stop?.();
    });
  }

  private async untilReady(
    work: Progress,
    connection: ClusterConnection,
    written: KubeObject,
    { node, timeout = this.session.limits.timeout, judge: given, isChanged }: ReadinessOptions,
  ): Promise<KubeObject> {
    const test = given ?? (await this.liveObjects.readinessTest(connection, written, node));
    const judge = isChanged && !isBuiltIn(written) ? afterChange(test, written) : test;
    const { report } = this.session;
    const accept = (object: KubeObject, { note }: { note?: string | undefined }): KubeObject => {
      if (note) report.say("info", report.clean(note), work.subject);
      return object;
    };
    const fail = async (object: KubeObject, headline: string, remedy = ""): Promise<DiagnosticError> =>
      new DiagnosticError("not-ready", await diagnose(this.session, connection, object, headline), remedy);
    const first = judge(written);
    if (first.state === "ready") return accept(written, first);

    const deadline = new ReadinessDeadline(this.session.limits, timeout, (object) =>
      this.session.driver.weighProblems(watchedProblems(connection, object)),
    );
    const address = await connection.findAddress({ ...written, ...written.metadata });
    if (!address) throw new DiagnosticError("changed-since-plan", "It was deleted while it was awaited.", "Run again.");
    const isJob = toGroupKind(written) === JOB;
    const created = Math.min(Date.now(), Date.parse(written.metadata.creationTimestamp ?? "") || Infinity);
    const controllerDue =
      (isChanged ? Date.now() : created) + Math.min(CONTROLLER_GRACE, this.session.limits.patience, timeout);
    const remedy = isBuiltIn(written)
      ? ""
      : "\nIf that is not how its kind says that it is ready, give it the option waitUntil, or skipAwait.";
    for await (const { object = written, gone } of this.observe(connection, address, written)) {
      if (object.metadata.uid !== written.metadata.uid)
        throw new DiagnosticError("changed-since-plan", "Someone replaced it while it was awaited.", "Run again.");
      // A Job that its TTL removes is judged on what it last said, not on its being deleted.
      const said = judge(isJob ? withValue(object, ["metadata", "deletionTimestamp"], undefined) : object);
      const verdict = Date.now() >= controllerDue ? withoutGrace(said) : said;
      if (verdict.state === "failed")
        throw await fail(object, `It failed: ${verdict.message}`, rerunHint(object, node?.options));
      if (isJob && verdict.state === "ready") return accept(object, verdict);
      if (gone) throw new DiagnosticError("changed-since-plan", "It was deleted while it was awaited.", "Run again.");
      if (verdict.state === "ready" && said.state === "waiting") {
        const text = `It counts as ready, though ${said.message}.`;
        if (verdict.note) report.warn("no-controller", work.subject, `${text} Is its operator running?`);
        else report.say("info", text, work.subject);
        return object;
      }
      if (verdict.state === "ready") {
        if (deadline.trustsReadiness()) return accept(object, verdict);
        work.waiting("ready; making sure that it stays so");
        continue;
      }
      if (verdict.failing) this.underWay.delete(written);
      else this.underWay.add(written);
      deadline.noteFailing(verdict.failing === true && this.underWay.size === 0);
      if (deadline.look(object, verdict.progress?.done)) {
        this.noteProgress();
        if (node) this.stalled.delete(node.id);
      }
      const stall = deadline.stall();
      if (node && stall) this.stalled.set(node.id, stall);
      const reason = deadline.reasonToGiveUp(this.cures > 0 ? Date.now() : this.progressAt);
      if (reason) throw await fail(object, `${reason}: ${verdict.message}`, remedy);
      work.waiting(verdict.message, verdict.progress, deadline.problems[0]?.message);
    }
    return written;
  }

  /** Waits for a deleted object to be gone. A finalizer that holds it is named, and never removed. */
  async gone(
    work: Progress,
    connection: ClusterConnection,
    address: Address,
    leaving: KubeObject,
    timeout = this.session.limits.timeout,
  ): Promise<void> {
    const started = Date.now();
    for await (const { object = leaving, gone } of this.observe(connection, address, leaving)) {
      if (gone || object.metadata.uid !== leaving.metadata.uid) return;
      if (Date.now() - started >= timeout) {
        const why = this.session.report.clean(whatHolds(object));
        throw new DiagnosticError(
          "timeout",
          `It is still there ${formatDuration(timeout)} after its deletion: ${why}. Keelson never removes a finalizer: see to its controller, then run again.`,
        );
      }
      work.waiting(whatHolds(object));
    }
  }

  /** Resolves to an object once something has created it, or to undefined after the timeout. */
  async exists(
    work: Progress,
    connection: ClusterConnection,
    address: Address,
    timeout: number,
  ): Promise<KubeObject | undefined> {
    const deadline = Date.now() + timeout;
    const found = await connection.cluster.get(address, { signal: this.session.signal });
    if (found) return found;
    for await (const { object, gone } of this.observe(connection, address)) {
      if (object && !gone) return object;
      if (Date.now() >= deadline) break;
      work.waiting("it doesn't exist yet");
    }
    return undefined;
  }

  /** A CRD is established a moment before discovery lists it, and its instances need that. */
  async served(work: Progress, connection: ClusterConnection, crd: KubeObject): Promise<void> {
    const { group, names, versions } = crd.spec as {
      group: string;
      names: { kind: string };
      versions: { name: string; served: boolean }[];
    };
    const { discovery } = connection.cluster;
    const deadline = Date.now() + this.session.limits.timeout;
    for (const { name } of versions.filter(({ served }) => served)) {
      for (let pause = 0; !(await discovery.find(`${group}/${name}`, names.kind)); pause = Math.min(pause + 25, 500)) {
        if (Date.now() > deadline)
          throw new DiagnosticError(
            "timeout",
            `It is established, but the server's discovery doesn't list ${group}/${name}.`,
          );
        work.waiting("not in discovery yet");
        await sleep(pause);
        this.session.signal.throwIfAborted();
        discovery.invalidate();
      }
    }
  }
}
