import { type Declaration, type Policies, type Scope, type WaitUntil, shortType } from "@keelson/core";
import { NONE } from "../../model/collections";
import { type Identity, formatTitle } from "../../model/identity";
import {
  type DeclaredNode,
  type Edge,
  NO_PROPERTIES,
  type NodeBody,
  type NodeId,
  NotYet,
  type Properties,
  type ResolvedNode,
  type Strength,
} from "../../model/nodes";
import type { RoleTraits } from "../../model/role-traits";
import type { Report } from "../../session/report";
import type { Session } from "../../session/session";
import type { UpstreamPlans } from "../../session/upstream";
import type { Inventory } from "../../state/inventory";
import type { RecordedEntries } from "./recorded";

/** What a program is resolved against. Offline there is no session and no inventory. */
export interface ResolveContext {
  name: string;
  stack: string;
  report: Report;
  /** The namespace of objects that name none. */
  namespace: string;
  session?: Session | undefined;
  inventory?: Inventory | undefined;
  upstream?: UpstreamPlans | undefined;
  kubeVersion?: string | undefined;
  policies?: Policies | undefined;
  /** What the stack's config says of the default provider. */
  defaultPlacement?: Partial<Placement> | undefined;
}

/** Where a provider leads. Resources without one have the run's own. */
export interface Placement {
  connectionKey: string;
  /** The cluster's id or, offline, a name for the connection. */
  cluster: string;
  /** The namespace of objects that name none. */
  namespace: string;
  /** Whether that is the run's, because nothing in the program names one. */
  namespaceFromRun: boolean;
  routed: boolean;
  /** The provider's resources get this option and the next. */
  forceConflicts?: boolean;
  adopt?: boolean;
  /** The folder that its objects are written to, in place of a cluster. */
  renderTo?: string | undefined;
  /** Whether secret values may be written there. */
  renderSecrets?: boolean;
  /** Whether the provider's cluster doesn't answer, in a program that allows going on without it. */
  skipped?: boolean;
  /** The setting that rules the default provider out, if one does. */
  ruledOutBy?: string | undefined;
}

/** How the work on one draft gets at the others. */
export interface DraftReader {
  readonly context: ResolveContext;
  readonly recorded: RecordedEntries;
  readonly known: Knowledge;
  /** Whether the program has a resource of this URN. */
  isDeclared(urn: string): boolean;
  draftFor(declaration: Declaration): Draft;
  /** Resolves once `target` is resolved. Rejects if it has failed or is pending, or if the wait would close a cycle. */
  waitFor(draft: Draft, target: Draft): Promise<void>;
  /** A scope for one draft, which notes what it reads as edges. With `deciding`, it takes all that is known. */
  scopeFor(draft: Draft, options?: { deciding?: boolean; onRead?: (target: Draft) => void }): Scope;
  /** Evaluates on declared values and, only if those are not enough, on all that is known. */
  decide<T>(draft: Draft, evaluation: (scope: Scope) => Promise<T>, suffices: (result: T) => boolean): Promise<T>;
}

/** The part of a node that is worked out for one declaration alone. A `body` takes the place of the declared one. */
type ResolvedPart = Omit<ResolvedNode, keyof DeclaredNode | "status" | "connectionKey" | "routed" | "deletedWith"> & {
  body?: NodeBody;
};

/** Most resources have no edges, and an empty map takes more memory than their manifest. */
const NO_EDGES: ReadonlyMap<Draft, Strength> = new Map();

function withEdge(edges: typeof NO_EDGES, target: Draft, strength: Strength): typeof NO_EDGES {
  if (edges.get(target) === "ready") return edges;
  return (edges === NO_EDGES ? new Map() : (edges as Map<Draft, Strength>)).set(target, strength);
}

/** What the resolver has found out about a declaration so far. It becomes a node once the whole program is linked. */
export class Draft {
  /** The resource's dependencies. A component still stands here for its descendants. */
  needs = NO_EDGES;
  /** The dependencies whose values the resource has read and found incomplete. */
  incomplete = NO_EDGES;
  aliases: readonly string[] = NONE;
  component: string[] | undefined;
  callback: DeclaredNode["callback"];
  deletedWith: Draft | undefined;
  /**
   * The secret inputs of the chart or template that the resource came from. A string that contains one of them is
   * secret too.
   */
  secretTexts: readonly string[] = NONE;
  /** Whether the arguments read other resources, and so must be evaluated again in each phase. */
  dynamic = false;

  /** All the resource's `waitUntil` tests, functions too. */
  tests: WaitUntil[] | undefined;

  /** The draft that stands for it, if several share one object. */
  mergedInto: Draft | undefined;
  /** What is known of the resource once it has been resolved. */
  resolved: ResolvedPart | undefined;
  /** Changes the arguments each time they are evaluated. */
  transformInputs: ((inputs: Properties) => Promise<Properties>) | undefined;
  /** Checks the arguments each time they are evaluated, and throws to refuse them. */
  checkInputs: ((inputs: Properties) => void) | undefined;
  /** The work of resolving the resource, once that has begun. */
  resolution: Promise<void> | undefined;
  /** The drafts that it has had to wait for, until that work has ended. */
  waitsFor: Set<Draft> | undefined;
  /** Why the resource has not been resolved: a failure, or `NotYet`. */
  error: unknown;

  constructor(
    readonly urn: string,
    readonly declaration: Declaration,
    /** The traits of the role that the resource was declared with. */
    readonly traits: RoleTraits,
    public placement: Placement,
  ) {}

  get id(): NodeId {
    return this.declaration.index;
  }

  get body(): NodeBody {
    return this.resolved?.body ?? this.declaration.body;
  }

  get identity(): Identity | undefined {
    return this.resolved?.identity;
  }

  get inputs(): Properties {
    return this.resolved?.inputs ?? NO_PROPERTIES;
  }

  get title(): string {
    return this.identity ? formatTitle(this.identity) : `${shortType(this.declaration.type)} ${this.declaration.name}`;
  }

  need(other: Draft, strength: Strength): void {
    this.needs = withEdge(this.needs, other, strength);
  }

  noteIncomplete(other: Draft, strength: Strength): void {
    this.incomplete = withEdge(this.incomplete, other.mergedInto ?? other, strength);
  }

  /** Makes way for another attempt to resolve it. */
  retry(): void {
    [this.incomplete, this.error, this.resolution] = [NO_EDGES, undefined, undefined];
  }

  /** Changes what is known of a resolved draft. */
  amend(changes: Partial<ResolvedPart>): void {
    if (this.resolved) Object.assign(this.resolved, changes);
  }

  /** Ends this attempt to resolve it, until the values that it found incomplete are known. */
  notYet(): NotYet {
    return new NotYet([...this.incomplete].map(([{ id }, until]) => ({ id, until })));
  }
}

/** What is known beyond the declarations: from the plan so far, and from earlier stages. */
export interface Knowledge {
  /** A resource's properties. Resolves to undefined if none are known yet. */
  knownProperties(id: NodeId): Promise<Properties | undefined>;
  /** What a resource depends on that is yet to change the cluster's APIs, or any of its objects. */
  changingDependencies(id: NodeId, what: "apis" | "objects"): Promise<readonly Edge[] | undefined>;
}
