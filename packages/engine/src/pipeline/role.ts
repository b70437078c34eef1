import type { RequestOptions } from "@keelson/cluster";
import type { Fields } from "@keelson/core";
import type { Action, Removal } from "../model/actions";
import type { Entry } from "../model/entry";
import type { Health } from "../model/events";
import type { Identity } from "../model/identity";
import type { HasRole, KeyedNode, NodeBody, Properties, ResolvedNode } from "../model/nodes";
import type { Owner } from "../model/owner";
import type { RoleTraits } from "../model/role-traits";
import type { ClusterConnection } from "../session/connection";
import type { Report } from "../session/report";
import type { EntryFormat } from "../state/inventory-format";
import type { StoredNode } from "../state/revisions";
import type { ApplyContext, Outcome } from "./apply/context";
import type { PlanContext, RemovalContext } from "./plan/context";
import type { Draft, DraftReader, ResolveContext } from "./resolve/draft";
import type { Twins } from "./resolve/twins";

/** What a role finds out about a resource from its arguments. */
export type Naming = Pick<ResolvedNode, "identity" | "key" | "namespaceImported" | "namespaceFromRun">;

/** What is known of a resource before it is planned. */
export type DeclaredResource = Pick<
  ResolvedNode,
  "body" | "identity" | "inputs" | "supplied" | "secretOutputs" | "connectionKey"
>;

/** How one entry goes from one stack to another. */
export interface Reassignment {
  from: Owner;
  to: Owner;
  /** The entry's URN in the new stack. */
  urn: string;
  connection: ClusterConnection;
  request: RequestOptions & { dryRun?: boolean };
}

/**
 * A kind of resource. The pipeline calls these functions in the order in which they are listed, and knows nothing else
 * of the kind. Only `plan` is required.
 */
export interface Role<E extends Entry = Entry> extends RoleTraits, EntryFormat<E> {
  /** Picks the arguments that decide what the resource is. The resource is pending while one of them is unknown. */
  decidingValues?(inputs: Fields, options: { isOnline: boolean }): unknown;
  /** Checks the arguments, and names the resource. */
  resolve?(draft: Draft, inputs: Fields, resolver: DraftReader): Naming | Promise<Naming>;
  /** The key of the resource's entry, given its final identity. */
  key?(draft: Draft, identity: Identity): string;
  /** Decides between resources that have one key. By default that is an error. */
  settleTwins?(twins: Twins, report: Report): void;
  /**
   * What Outputs read before the resource is planned, and offline.
   * @param isIndependent whether nothing is deployed before the resource, so that what it reads is final already
   */
  declaredProperties?(
    resource: DeclaredResource,
    context: Pick<ResolveContext, "session" | "report" | "upstream" | "stack">,
    isIndependent: boolean,
  ): Properties | Promise<Properties>;
  /** What Outputs read of a resource that the run leaves as it is. By default they read its live object, if it has one. */
  storedProperties?(entry: E | undefined): Properties | undefined;

  /** Decides what to do for a resource. It writes nothing. */
  plan(node: ResolvedNode, planning: PlanContext): Action<E> | Promise<Action<E>>;
  /** What Outputs read in the plan, for an action that has no `properties`. */
  plannedProperties?(action: Action<E>, planning: PlanContext): Promise<Properties>;
  /** How the resource is doing now, for `status`. */
  health?(action: Action<E>, planning: PlanContext): Health | undefined | Promise<Health | undefined>;
  /** Whether undoing the run should remove the resource. By default it should if the resource had no entry. */
  isNew?(action: Action<E>, hadEntry: boolean): boolean;
  /** Carries an action out, and resolves once the resource exists. */
  apply?(action: Action<E>, work: ApplyContext<E>): Promise<Outcome<E>>;

  /** Decides what becomes of an entry that has left the program. Without a removal, the entry stays. By default it is dropped. */
  planRemoval?(
    entry: E,
    connection: ClusterConnection,
    planning: RemovalContext,
  ): Removal<E> | undefined | Promise<Removal<E> | undefined>;
  /** Carries a removal out. Once it resolves, the entry is dropped. */
  remove?(removal: Removal<E>, connection: ClusterConnection, work: ApplyContext<E>): Promise<unknown>;
  /** Gives up all claim to an entry's objects, and deletes none. */
  forget?(entry: E, connection: ClusterConnection, owner: Owner, request: RequestOptions): Promise<void>;
  /**
   * Puts an entry's objects down to another stack, and changes nothing else about them. Resolves to the fields that
   * the entry has from then on. It is called again after a crash, and first as a dry run.
   */
  reassign?(entry: E, reassignment: Reassignment): Promise<Partial<E>>;

  /** Further names by which a target may mean the component that an entry belongs to. */
  componentNames?(entry: E): { urn: string; names: string[] } | undefined;
  /** What a revision keeps of the resource, beside the `record` of its outcome. */
  readonly revision?: {
    /** The body to store, if that is not the node's. */
    body?(node: KeyedNode): NodeBody;
    /** The names of the state Secrets that a stored resource refers to. */
    documents?(node: StoredNode): readonly string[];
    /** The part of an entry whose change makes a new revision, though no step shows it. */
    content?(entry: E): unknown;
  };
}

/** Finds the role of a node, a draft or an entry. */
export type Roles = (subject: HasRole) => Role;
