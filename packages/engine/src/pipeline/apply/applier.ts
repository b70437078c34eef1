import type { KubeObject } from "@keelson/cluster";
import { UNKNOWN } from "@keelson/core";
import pLimit, { type LimitFunction } from "p-limit";
import { type Action, makesChanges } from "../../model/actions";
import { memo } from "../../model/collections";
import { Skipped } from "../../model/errors";
import {
  type Edge,
  NO_PROPERTIES,
  type NodeId,
  NotYet,
  type Properties,
  type ResolvedNode,
  type Strength,
  nodeKey,
} from "../../model/nodes";
import type { Plan } from "../../model/plan";
import { startInBatches } from "../../session/pacing";
import type { Session } from "../../session/session";
import type { Inventory } from "../../state/inventory";
import type { Lock } from "../../state/lock";
import type { WriteChecks } from "../check/write-checks";
import type { Deployed, Planner } from "../plan/planner";
import type { Reader } from "../resolve/program";
import { Waiter } from "../wait/waiter";
import { type ApplyContext, type Outcome, outcomeProperties } from "./context";
import { executeAction } from "./execute";
import { Pruner } from "./pruner";
import { Tracker } from "./tracker";

/** One stage: its plan, the planner that made it, and the checks that come before its writes. */
export interface Stage {
  plan: Plan;
  planner: Planner;
  checks: WriteChecks;
}

const edgesTo = (ids: Iterable<NodeId>, until: Strength): Edge[] => Array.from(ids, (id) => ({ id, until }));

/**
 * An action that has been started. Its promises reject with `Skipped` if the action doesn't get that far, or with
 * `NotYet`.
 */
interface Task {
  action: Action;
  tracker: Tracker;
  exists: Promise<Outcome>;
  ready?: Promise<Outcome>;
  /** The latest outcome, once the resource exists. */
  outcome?: Outcome;
  isReady?: boolean;
  /** Set if the action has thrown `NotYet`, as when it reads what a callback has declared since the plan. It is planned again. */
  postponed?: boolean;
}

/** Started at once, steps go in waves, with the workloads last. The controllers then don't compete with the other writes. */
const MOST_AT_ONCE = 2_000;

/** Carries out the stages of a run. Each step starts as soon as its own edges allow, and a failure stops only what depends on it. */
export class Applier implements Deployed {
  private readonly tasks = new Map<NodeId, Task>();
  private readonly turns = new Map<string, LimitFunction>();
  private readonly waiter: Waiter;
  private actions = new Map<NodeId, Action>();
  private pruner: Pruner;

  constructor(
    private readonly session: Session,
    private readonly inventory: Inventory,
    private readonly lock: Lock,
    private stage: Stage,
  ) {
    this.waiter = new Waiter(session, stage.planner.liveObjects);
    this.pruner = this.prunerFor(stage.plan);
  }

  /** By node: the plain inputs that do the same again. */
  get records(): Map<NodeId, Properties> {
    const records = new Map<NodeId, Properties>();
    this.tasks.forEach(({ outcome }, id) => outcome?.record && records.set(id, outcome.record));
    return records;
  }

  /** The actions that have been carried out. */
  get applied(): Action[] {
    return [...this.tasks.values()].filter(({ outcome }) => outcome).map(({ action }) => action);
  }

  get hasPostponed(): boolean {
    return [...this.tasks.values()].some(({ postponed }) => postponed);
  }

  action(id: NodeId): Action | undefined {
    const { action, outcome } = this.tasks.get(id) ?? {};
    if (!action || !outcome || action.untargeted) return undefined;
    const sent = action.desired &&
      outcome.record && { ...action.desired, manifest: outcome.record.value as KubeObject };
    return sent ? { ...action, desired: sent } : action;
  }

  async state(id: NodeId): Promise<Properties> {
    const task = this.tasks.get(id);
    if (!task?.outcome) throw new Skipped();
    const state = await outcomeProperties(task.outcome);
    return task.outcome.ready && !task.isReady ? { ...state, value: { ...state.value, status: UNKNOWN } } : state;
  }

  /** Where Outputs get their real values. */
  readonly read: Reader = async (id, until) => outcomeProperties(await this.reach({ id, until }));

  /** Whether nothing of this edge is left to wait for. */
  hasReached({ id, until }: Edge): boolean {
    const task = this.tasks.get(id);
    return until === "exists" || !task || task.isReady === true;
  }

  /**
   * Takes a stage's actions as far as what is pending needs them or, with nothing pending, until all is ready. An object
   * may need one that is pending to become ready, so it is awaited no sooner. Resolves to whether all has succeeded.
   */
  async apply(stage: Stage): Promise<boolean> {
    const { plan } = stage;
    [this.stage, this.waiter.liveObjects, this.pruner] = [stage, stage.planner.liveObjects, this.prunerFor(plan)];
    this.actions = new Map(plan.actions.map((action) => [action.node.id, action]));
    for (const [id, { postponed }] of this.tasks) if (postponed || this.actions.has(id)) this.tasks.delete(id);
    if (plan.pending.length === 0) return this.awaitAll();
    return this.reachAll([
      ...plan.pending.flatMap(({ waitsFor }) => waitsFor),
      ...edgesTo(this.actions.keys(), "exists"),
    ]);
  }

  /**
   * Runs the callbacks, which have their values now. Resolves to whether a later stage has nothing to plan: only
   * callbacks were pending, they have declared nothing, and no removal was put off for them.
   */
  async isLastStage(): Promise<boolean> {
    const { plan } = this.stage;
    const { program } = this.stage.planner;
    if (plan.pending.some(({ kind }) => kind !== "callback")) return false;
    const waiting = await program.code.runCallbacks(this.read);
    if (program.code.hasGrown() || this.hasPostponed) return false;
    if (plan.pending.length === 0) return true;
    const planned = new Set([...program.nodes.map(nodeKey), ...plan.removals.map(({ entry }) => entry.key)]);
    return (
      (waiting.length === 0 || plan.targeted) && [...this.inventory.entries.keys()].every((key) => planned.has(key))
    );
  }

  /** Resolves to whether all that the stages have applied has become ready. */
  awaitAll(): Promise<boolean> {
    return this.reachAll(edgesTo(new Set([...this.tasks.keys(), ...this.actions.keys()]), "ready"));
  }

  /** Carries out the removals of the last stage. Resolves to whether all have succeeded. */
  prune(): Promise<boolean> {
    return this.pruner.removeAll(this.hasRoom);
  }

  /** Ends the steps that are still open: an object that was written is done, and a removal that never began is skipped. */
  async finish(): Promise<void> {
    await Promise.allSettled([...this.tasks.values()].filter(({ isReady }) => !isReady).map(({ ready }) => ready));
    for (const { tracker, outcome } of this.tasks.values()) {
      if (outcome) tracker.done();
      else tracker.failed(new Skipped());
    }
    for (const { steps } of await this.pruner.settle()) this.session.report.skip(steps);
  }

  private async reachAll(edges: readonly Edge[]): Promise<boolean> {
    const failures = await startInBatches(
      edges,
      (edge) => this.reach(edge),
      this.hasRoom,
      edges.length <= MOST_AT_ONCE ? MOST_AT_ONCE : undefined,
    );
    await this.pruner.settle();
    return failures.every((error) => error instanceof NotYet);
  }

  private readonly hasRoom = (): Promise<void> => this.session.limit(() => {});

  private prunerFor({ removals }: Plan): Pruner {
    return new Pruner(removals, this.inventory, this.stage.planner.roles, ({ isSequence = false, steps, entry }) => {
      const tracker = new Tracker(this.session, this.lock, steps, entry, isSequence);
      return { tracker, work: this.workFor(tracker, entry.key) };
    });
  }

  private async reach({ id, until }: Edge): Promise<Outcome> {
    const action = this.actions.get(id);
    const task = this.tasks.get(id) ?? (action && this.start(action));
    if (!task) throw this.stage.planner.program.node(id)?.status === "failed" ? new Skipped() : new NotYet([]);
    return until === "exists" ? task.exists : (task.ready ??= this.awaitReadiness(task));
  }

  private start(action: Action): Task {
    const { node, steps, isSequence = false } = action;
    const tracker = new Tracker(this.session, this.lock, steps, node, isSequence);
    // Starting from a resolved promise unwinds the stack, which a long chain of dependencies would otherwise fill.
    const exists = Promise.resolve()
      .then(() => this.execute(action, tracker))
      .then(
        (outcome) => this.takeIn(task, outcome),
        (error: unknown) => this.fail(task, error),
      );
    const task: Task = { action, tracker, exists };
    this.tasks.set(node.id, task);
    return task;
  }

  private async awaitReadiness(task: Task): Promise<Outcome> {
    const written = await task.exists;
    const latest = await written.ready?.().catch((error: unknown) => this.fail(task, error));
    // `ready` is dropped, since that closure keeps all that the step has worked with in memory.
    [task.isReady, written.ready] = [true, undefined];
    task.tracker.done();
    if (makesChanges(task.action)) this.waiter.noteProgress();
    return latest
      ? this.takeIn(task, { properties: latest.properties, entry: latest.entry, record: written.record })
      : written;
  }

  private takeIn(task: Task, { properties, entry, record, ready }: Outcome): Outcome {
    const { key } = task.action.node;
    if (key && task.action.entry) this.inventory.fold(key, { after: task.action.entry.after });
    if (key && entry) this.inventory.fold(key, entry);
    return (task.outcome = { properties, record, ready });
  }

  private fail(task: Task, error: unknown): never {
    task.postponed = error instanceof NotYet;
    if (task.postponed) throw error;
    task.tracker.failed(error);
    throw new Skipped();
  }

  private async reachEach(edges: readonly Edge[], tracker?: Tracker): Promise<void> {
    for (const edge of edges) {
      const need = this.actions.get(edge.id)?.node ?? this.tasks.get(edge.id)?.action.node;
      if (edge.until === "ready" && need?.identity) tracker?.blocked(need.title);
      if (need) await this.reach(edge);
    }
  }

  private async execute(action: Action, tracker: Tracker): Promise<Outcome> {
    const { node } = action;
    const edges = action.untargeted ? [] : node.needs;
    await this.reachEach(
      action.awaitsOwnNeeds
        ? edgesTo(
            edges.map(({ id }) => id),
            "exists",
          )
        : edges,
      tracker,
    );
    if (node.options.deleteBeforeReplace) await this.pruner.removePredecessors(action);
    this.session.signal.throwIfAborted();
    return executeAction(action, this.stage.planner.roles, this.workFor(tracker, node.key, node));
  }

  private workFor(tracker: Tracker, key: string | undefined, node?: ResolvedNode): ApplyContext {
    const { session, inventory, waiter } = this;
    const { planner, checks } = this.stage;
    const { program, liveObjects, lateEdges } = planner;
    const read: Reader = (id, until) => {
      if (node) lateEdges.add(node, id, program, session.report);
      return this.read(id, until);
    };
    return {
      session,
      liveObjects,
      waiter,
      checks,
      subject: tracker.subject,
      write: (action, timeout) => tracker.write(action, timeout),
      waiting: (message, progress, problem) => tracker.waiting(message, progress, problem),
      endStep: () => tracker.endStep(),
      digest: inventory.digestFor(key),
      inputs: async () => (node ? program.code.inputs(node, read) : NO_PROPERTIES),

      outcome: (id) => this.reach({ id, until: "exists" }),
      needs: async () => void (await Promise.all((node?.needs ?? []).map((edge) => this.reachEach([edge])))),
      inTurn: (name, requests) => memo(this.turns, name, () => pLimit(1))(requests),
      store: (kind, document) => tracker.write((request) => inventory.store.add(kind, document, request)),
      checkpoint(update) {
        if (key) inventory.fold(key, update);
        return tracker.write((request) => inventory.save(request));
      },
    };
  }
}
