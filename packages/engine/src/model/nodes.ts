import type { Body, Evaluated, Fields, SecretPath, Typed, WaitUntil } from "@keelson/core";
import type { DeletionOptions } from "./entry";
import type { Issue } from "./errors";
import type { Identity } from "./identity";

/** How far a dependency must have come before its dependent starts. */
export type Strength = "exists" | "ready";

/** A resource's options, checked and in plain data, with Pulumi's annotations folded in. */
export interface NodeOptions {
  deletion: DeletionOptions;
  adopt?: boolean;
  /** The object must exist already. */
  imported?: boolean;
  forceConflicts?: boolean;
  fieldManager?: string;
  skipAwait?: boolean;
  /** A Job that has failed is replaced. */
  replaceUnready?: boolean;
  /** A Job that has failed is replaced, and replacing a Job that has finished needs no consent. */
  rerun?: boolean;
  deleteBeforeReplace?: boolean;
  ignoreChanges?: string[];
  replaceOnChanges?: string[];
  /** The readiness tests that are data. `ProgramCode.tests` also has those that are functions. */
  waitUntil?: Exclude<WaitUntil, (object: never) => boolean>[];
  /** How long each operation may take, in milliseconds. */
  timeouts?: { create?: number; update?: number; read?: number };
}

/** Fields, with the paths of those that are secret: a resource's arguments, what Outputs read of it, or a stack's outputs. */
export type Properties = Evaluated<Fields>;

/** A stack's outputs in one phase of a run. `partial` names those that have an unknown part, or may gain fields. */
export type StackOutputs = Properties & { partial?: string[] };

/** A declaration's place in its program. Nodes that have no declaration count down from zero. */
export type NodeId = number;

export interface Edge {
  readonly id: NodeId;
  readonly until: Strength;
}

/** What a provider makes of a resource: a file in place of an object, or nothing while the cluster doesn't answer. */
export type DivertedBody = ({ role: "file"; path: string } & Typed) | { role: "skipped" };

/** What a resource asks of the engine. Its `role` names the folder of `roles` that does it. */
export type NodeBody = Body | DivertedBody;

/** What is known of a resource as soon as it is declared. */
export interface DeclaredNode {
  readonly id: NodeId;
  readonly urn: string;
  /** `Deployment shop/web` or, while that is not known, the short type and the logical name. */
  readonly title: string;
  readonly body: NodeBody;
  readonly parent?: NodeId | undefined;
  /** The names of the components that it is part of, outermost first. */
  readonly component?: string[] | undefined;
  /** The URNs that it had before. */
  readonly aliases: readonly string[];
  /** The resource's dependencies. An edge to a component has become edges to the component's descendants. */
  readonly needs: readonly Edge[];
  /** For a resource that is declared inside `apply`: that callback's URN, and those of the resources that it read. */
  readonly callback?: { urn: string; reads: string[] } | undefined;
}

/** A resource that can be planned. It comes from a program, or from a stored revision. */
export interface ResolvedNode extends DeclaredNode {
  readonly status: "resolved";
  /** The resource's arguments, as far as they were known before planning. */
  readonly inputs: Properties;
  readonly options: NodeOptions;
  /** The key of the connection that leads to its cluster. */
  readonly connectionKey: string;
  /** The object that it acts on. A resource that is no object may have a name to be shown under. */
  readonly identity?: Identity | undefined;
  /** The key of the resource's inventory entry, if it has one. */
  readonly key?: string | undefined;
  /** Whether a provider chooses its cluster, so that it is the same one whichever context is current. */
  readonly routed?: boolean | undefined;
  /** Whether only the option `import` named the namespace. A node from a revision doesn't say. */
  readonly namespaceImported?: boolean | undefined;
  /** Whether nothing in the program names its namespace, so that it has the run's. */
  readonly namespaceFromRun?: boolean | undefined;
  /** The paths of `additionalSecretOutputs`. */
  readonly secretOutputs?: readonly SecretPath[] | undefined;
  /** What the engine adds to the declared manifest: a Secret's `data`, and annotations. */
  readonly supplied?: { data: Fields; annotations: Record<string, string> | undefined } | undefined;
  /** For a node from a revision: where its program declared it, as `stack.ts:14`. */
  readonly location?: string | undefined;
  /** The key of the entry that takes its object along. */
  readonly deletedWith?: string | undefined;
}

/** A resource that stands for an object. */
export type ObjectNode = ResolvedNode & { readonly identity: Identity };

/** A resource that stands for an object and has an entry in the inventory, or is about to have one. */
export type KeyedNode = ObjectNode & { readonly key: string };

/** A resource whose name, cluster or contents come from a value that doesn't exist yet. */
export interface PendingNode extends DeclaredNode {
  readonly status: "pending";
  readonly waitsFor: readonly Edge[];
}

/** A resource that could not be resolved. Without issues, it only follows from another's failure. */
export interface FailedNode extends DeclaredNode {
  readonly status: "failed";
  readonly issues: readonly Issue[];
  readonly identity?: Identity | undefined;
  readonly key?: string | undefined;
}

export type Node = ResolvedNode | PendingNode | FailedNode;

export const NO_PROPERTIES: Properties = { value: {}, secrets: [] };

export const isObjectNode = (node: Node): node is ObjectNode =>
  node.status === "resolved" && node.identity !== undefined;

export const isKeyedNode = (node: Node): node is KeyedNode => isObjectNode(node) && node.key !== undefined;

export const nodeKey = (node: Node): string | undefined => (node.status === "pending" ? undefined : node.key);

// The pipeline tells apart only the resources that give a program its structure. All else is up to a node's role.

/** A node, a draft or an entry. */
export type HasRole = { readonly body: { readonly role: string } } | { readonly tag: string };

export const roleName = (subject: HasRole): string => ("tag" in subject ? subject.tag : subject.body.role);

/** Whether a resource's lists may have one key twice, where Kubernetes allows that. */
export const mayRepeat = ({ body }: Pick<DeclaredNode, "body">): boolean =>
  "mayRepeat" in body && body.mayRepeat === true;

/** Whether a resource is a whole object that the stack owns. Its key is then that object's identity. */
export const ownsObject = (subject: HasRole): boolean => roleName(subject) === "object";

/** Whether a resource declares its children only when it is resolved, as a chart or a file does. */
export const isDeferred = (subject: HasRole): boolean => roleName(subject) === "deferred";

export const isGroupNode = (subject: HasRole): boolean => roleName(subject) === "component" || isDeferred(subject);

/** Whether a node only makes sure that its object exists, as a release does with its namespace. */
export const isCreatedOnlyIfAbsent = ({ body }: { readonly body: NodeBody }): boolean =>
  body.role === "object" && body.ifExists === "leave";

export const isProvider = (subject: HasRole): boolean => roleName(subject) === "provider";

/** Whether a resource is left as it is, because its cluster doesn't answer. */
export const isSkipped = (subject: HasRole): boolean => roleName(subject) === "skipped";

/** The arguments of a resource that one of Keelson's own classes has declared. Parts of them may be unknown. */
export const argumentsAs = <T>({ value }: Evaluated): T => value as T;

/** Ends work on a node until these others have been deployed. It is no failure: a later round or stage takes it up. */
export class NotYet extends Error {
  constructor(readonly waitsFor: readonly Edge[]) {
    super("It is not known yet.");
  }
}

/**
 * Each node's edges to nodes that have a key, by key. An edge to one that has none, such as a `get()`, stands for the
 * edges of that one.
 * @param nodes dependencies first
 */
export function keyedEdges(nodes: readonly Node[]): Map<NodeId, Map<string, Strength>> {
  let keys: Map<NodeId, string | undefined> | undefined;
  const edges = new Map<NodeId, Map<string, Strength>>();
  for (const node of nodes) {
    if (node.needs.length === 0) continue;
    keys ??= new Map(nodes.map((one) => [one.id, nodeKey(one)]));
    const own = new Map<string, Strength>();
    for (const { id, until } of node.needs) {
      const key = keys.get(id);
      for (const [next, how] of key ? [[key, until] as const] : (edges.get(id) ?? [])) {
        if (own.get(next) !== "ready") own.set(next, how);
      }
    }
    edges.set(node.id, own);
  }
  return edges;
}
