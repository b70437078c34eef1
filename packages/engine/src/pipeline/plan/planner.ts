import { ApiError } from "@keelson/cluster";
import { groupKind as toGroupKind } from "@keelson/core";
import { podTemplatePath } from "@keelson/schema";
import { unknownProperties } from "../../manifests/properties";
import { type Action, type NoAction, isAsLastApplied, makesChanges, noAction } from "../../model/actions";
import { memo } from "../../model/collections";
import { hasDrifted } from "../../model/drift";
import { DiagnosticErrors, Skipped } from "../../model/errors";
import type { Health } from "../../model/events";
import { CRD, isBuiltIn } from "../../model/identity";
import {
  type Edge,
  NO_PROPERTIES,
  type Node,
  type NodeId,
  NotYet,
  type ObjectNode,
  type Properties,
  type ResolvedNode,
  isObjectNode,
} from "../../model/nodes";
import type { Plan } from "../../model/plan";
import { makeStep } from "../../model/steps";
import { startInBatches } from "../../session/pacing";
import type { Session } from "../../session/session";
import { Listings } from "../live/listings";
import { LiveObjects } from "../live/live-objects";
import { observeObject } from "../live/observed";
import type { Knowledge } from "../resolve/draft";
import { LateEdges, type Program, type Reader } from "../resolve/program";
import type { Roles } from "../role";
import { type PlanContext, changingNodes } from "./context";
import { Targeting } from "./targeting";

/** What the earlier stages of a run have deployed. */
export interface Deployed {
  /** A deployed node's action, with the manifest that was sent. */
  action(id: NodeId): Action | undefined;
  /** A deployed node's real properties. The status is unknown until the object has been ready. */
  state(id: NodeId): Promise<Properties>;
}

export interface PlannerOptions {
  roles: Roles;
  command: Plan["command"];
  isRollback?: boolean | undefined;
  deployed?: Deployed | undefined;
  /** The lists of live objects that have been started ahead. */
  listings?: Listings | undefined;
}

/** Plans each node of a program once, as soon as what it reads has been planned. */
export class Planner implements PlanContext, Knowledge {
  readonly roles: Roles;
  readonly liveObjects: LiveObjects;
  readonly command: Plan["command"];
  readonly isRollback: boolean;
  readonly targeting: Targeting;
  readonly lateEdges: LateEdges;
  /** The actions that have been planned, also by an earlier round. */
  private readonly planned: Map<NodeId, Action>;
  /** The actions that are being planned, or whose planning has failed. */
  private readonly attempts = new Map<NodeId, Promise<Action>>();
  private readonly states: Map<NodeId, Promise<Properties>>;
  /** Why a node has no action: its error, or what it waits for. */
  readonly obstacles = new Map<NodeId, unknown>();
  private readonly listings: Listings;
  private untargeted: Planner | undefined;

  /** @param earlier the planner of the round before, when fewer nodes had been resolved */
  constructor(
    readonly session: Session,
    readonly inventory: PlanContext["inventory"],
    readonly program: Program,
    private readonly options: PlannerOptions,
    earlier?: Planner,
  ) {
    this.roles = options.roles;
    this.command = options.command;
    this.isRollback = options.isRollback ?? false;
    this.listings = options.listings ?? new Listings(session, inventory.entries);
    this.liveObjects = new LiveObjects(session, program, inventory.entries, this.listings, earlier?.liveObjects);
    this.targeting = new Targeting(session.options, program, inventory.entries, this.roles, session.leftOut);
    this.lateEdges = earlier?.lateEdges ?? new LateEdges();
    // What is targeted may change as the program grows.
    const reused = session.options.targets || session.options.replace ? undefined : earlier;
    this.planned = reused?.planned ?? new Map();
    this.states = reused?.states ?? new Map();
  }

  isReplaced(node: Node): boolean {
    return this.targeting.isReplaced(node);
  }

  isLeftOut(id: NodeId): boolean {
    const node = this.targeting.isPartial ? this.program.node(id) : undefined;
    return node !== undefined && !this.targeting.includes(node) && this.roles(node).whenUntargeted !== "read";
  }

  isDeployed(id: NodeId): boolean {
    return this.options.deployed?.action(id) !== undefined;
  }

  /** A node's action. Returns undefined for a node that has failed or is pending. */
  plannedAction(id: NodeId): Action | undefined {
    return this.obstacles.has(id) ? undefined : this.planned.get(id);
  }

  async planAll(): Promise<void> {
    const hasRoom = (): Promise<unknown> => Promise.all([this.listings.settled(), this.session.limit(() => {})]);
    await startInBatches(this.program.nodes, ({ id }) => this.action(id), hasRoom);
    this.session.signal.throwIfAborted();
  }

  async untargetedAction(id: NodeId): Promise<Action | undefined> {
    const action = await this.untargetedPlanner()
      .action(id)
      .catch(() => undefined);
    // What people have made of a held object is meant to stay, and so is no work that the run leaves out.
    const isOnlyEdited = action?.live && isAsLastApplied(action) && this.session.leftOut?.has(action.node.key ?? "");
    return isOnlyEdited ? { ...action, steps: [makeStep("same", action.desired!.node)] } : action;
  }

  untargetedPlanner(): Planner {
    const { session, inventory, program } = this;
    const options = { ...session.options, targets: undefined, exclude: undefined, replace: undefined };
    const takesBackDrift = session.takesBackDrift ?? session.leftOut !== undefined;
    const quiet = { ...session, options, takesBackDrift, report: session.report.muted() };
    return (this.untargeted ??= new Planner(quiet, inventory, program, {
      roles: this.roles,
      command: "preview",
      isRollback: this.isRollback,
      deployed: this.options.deployed,
    }));
  }

  readonly read: Reader = (id) => this.state(id);

  async state(id: NodeId): Promise<Properties> {
    const action = await this.action(id);
    const { deployed } = this.options;
    return memo(this.states, id, () => (deployed?.action(id) ? deployed.state(id) : this.plannedProperties(action)));
  }

  /** What Outputs read of a resource in the plan: what its action will make of it, as far as that can be told. */
  async plannedProperties(action: Action): Promise<Properties> {
    if (action.type === "observe") return observeObject(action.node as ObjectNode, this.session);
    return action.properties ?? this.roles(action.node).plannedProperties?.(action, this) ?? NO_PROPERTIES;
  }

  /** How the resource of an action is doing now. Resolves to undefined if the action can't tell. */
  async health(action: Action): Promise<Health | undefined> {
    return this.roles(action.node).health?.(action, this);
  }

  /** The action that leaves a resource as it is. */
  leaveAsItIs(node: ResolvedNode): NoAction {
    const stored = this.roles(node).storedProperties?.(this.inventory.entries.get(node.key ?? ""));
    const isObserved = !stored && "kind" in node.body && isObjectNode(node);
    return isObserved ? { type: "observe", node, steps: [] } : noAction(node, stored ?? unknownProperties());
  }

  async knownProperties(id: NodeId): Promise<Properties | undefined> {
    return this.program.node(id) && this.state(id).catch(() => undefined);
  }

  inputs(node: ResolvedNode): Promise<Properties> {
    return this.program.code.inputs(node, (id) => {
      this.lateEdges.add(node, id, this.program, this.session.report);
      return this.state(id);
    });
  }

  action(id: NodeId): Promise<Action> {
    const known = this.planned.get(id) ?? this.options.deployed?.action(id);
    if (!known || !this.program.node(id)) return memo(this.attempts, id, () => this.attempt(id));
    this.planned.set(id, known);
    return Promise.resolve(known);
  }

  private async attempt(id: NodeId): Promise<Action> {
    const node = this.program.node(id);
    try {
      // Unwinds the stack, which a long chain of dependencies would otherwise fill.
      await Promise.resolve();
      if (!node) throw new NotYet([]);
      const action = this.located(await this.plan(node));
      this.planned.set(id, action);
      this.attempts.delete(id);
      return action;
    } catch (error) {
      const obstacle = node && error instanceof ApiError ? await this.postponeFailedRead(node, error) : error;
      this.obstacles.set(id, obstacle);
      throw obstacle instanceof NotYet ? new NotYet([{ id, until: "exists" }]) : new Skipped();
    }
  }

  /** The action, with the place of its declaration on its step if its object has drifted. */
  private located(action: Action): Action {
    const step = action.steps[0];
    const wasDeleted = step?.op === "create" && this.inventory.entries.get(step.id)?.uid !== undefined;
    const location = step && (wasDeleted || hasDrifted(step)) && this.session.report.location(action.node);
    return location ? { ...action, steps: action.steps.with(0, { ...step, location }) } : action;
  }

  async changingDependencies(id: NodeId, what: "apis" | "objects"): Promise<Edge[] | undefined> {
    const node = this.program.node(id);
    if (!node) return undefined;
    const awaited = this.program.reachable(node.needs.filter(({ until }) => until === "ready"));
    await Promise.allSettled(awaited.map((other) => this.action(other.id)));
    const isChanging = (other: Node): boolean => {
      const action = this.plannedAction(other.id);
      return (
        !action || (!this.isDeployed(other.id) && makesChanges(action) && (what === "objects" || mayAddApis(action)))
      );
    };
    return awaited
      .filter((other) => !this.isLeftOut(other.id) && isChanging(other))
      .map((other) => ({ id: other.id, until: "ready" }));
  }

  private async plan(node: Node): Promise<Action> {
    if (node.status === "failed") throw node.issues.length > 0 ? new DiagnosticErrors(node.issues) : new Skipped();
    if (node.status === "pending") throw new NotYet(node.waitsFor);
    const untargeted = !this.targeting.includes(node);
    // A resource comes after all that it needs, so one that needs what is pending can't be judged either.
    const waitsFor = untargeted ? [] : node.needs.filter(({ id }) => this.program.isBlocked(id) && !this.isLeftOut(id));
    if (waitsFor.length > 0) throw new NotYet(waitsFor);
    const action = this.isLeftOut(node.id) ? this.leaveAsItIs(node) : await this.roles(node).plan(node, this);
    return untargeted ? { ...action, untargeted } : action;
  }

  /** A read that the server refuses may succeed once a dependency has granted access, or has brought a webhook back. */
  private async postponeFailedRead(node: Node, error: ApiError): Promise<unknown> {
    const changing = await changingNodes(
      this,
      node.needs.filter(({ until }) => until === "ready"),
    ).catch(() => []);
    return changing.length > 0 ? new NotYet(changing.map(({ id }) => ({ id, until: "ready" }))) : error;
  }
}

/** An API comes with a CRD or an APIService. An operator, a Job or a custom resource may install one. */
function mayAddApis({ isLocal, node: { identity } }: Action): boolean {
  if (isLocal) return false;
  if (!identity) return true;
  return (
    !isBuiltIn(identity) ||
    podTemplatePath(identity) !== undefined ||
    [CRD, "apiregistration.k8s.io/APIService"].includes(toGroupKind(identity))
  );
}
