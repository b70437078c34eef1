import { createHash } from "node:crypto";
import type { KubeObject, ManagedFieldsEntry } from "@keelson/cluster";
import { shallowCopy } from "./collections";
import { DiagnosticError } from "./errors";
import { isPredecessor, isRival } from "./managers";

export const STACK_LABEL = "keelson/stack";
export const OWNER_ANNOTATION = "keelson/owner";

const MAX_MANAGER_LENGTH = 128;

/** What all the URNs of a stack start with. */
export const urnPrefix = (name: string, stack: string): string => `urn:keelson:${stack}::${name}::`;

export function shortHash(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 16);
}

function checkStackName(what: string, value: string): void {
  if (typeof value === "string" && /^[A-Za-z0-9][\w.-]{0,99}$/.test(value)) return;
  throw new DiagnosticError(
    "invalid-option",
    `The ${what} ${JSON.stringify(value)} won't do: use up to 100 letters, digits, "-", "_" and ".".`,
  );
}

/** A stack's name in the cluster, and the ownership labels that it puts on its objects. */
export class Owner {
  /** The value of the owner annotation. */
  readonly id: string;
  /** The value of the stack label. */
  readonly hash: string;
  readonly manager: string;
  readonly selector: string;
  /** In a plan that assumes moves which have yet to be made: the stacks whose objects count as this one's. */
  readonly predecessors = new Set<string>();
  /** The ownership labels and annotations. Objects that have no others share these two maps. */
  private readonly own: Record<"labels" | "annotations", Readonly<Record<string, string>>>;

  constructor(
    readonly stateNamespace: string,
    readonly name: string,
    readonly stack: string,
  ) {
    checkStackName("name", name);
    checkStackName("stack", stack);
    this.id = `${stateNamespace}/${name}/${stack}`;
    this.hash = shortHash(this.id);
    const manager = `keelson/${name}/${stack}`;
    this.manager = manager.length > MAX_MANAGER_LENGTH ? `keelson/${this.hash}` : manager;
    this.selector = `${STACK_LABEL}=${this.hash}`;
    this.own = {
      labels: Object.freeze({ [STACK_LABEL]: this.hash }),
      annotations: Object.freeze({ [OWNER_ANNOTATION]: this.id }),
    };
  }

  /** The stack with this owner annotation. */
  static parse(id: string): Owner {
    const [stateNamespace = "", name = "", stack = ""] = id.split("/");
    return new Owner(stateNamespace, name, stack);
  }

  /** `shop/prod`. */
  get title(): string {
    return `${this.name}/${this.stack}`;
  }

  /** The name of the inventory's head Secret, and of the lock. */
  get stateName(): string {
    const readable = `${this.name}-${this.stack}`.toLowerCase().replace(/[^a-z0-9]+/g, "-");
    return `keelson-${readable.slice(0, 60).replace(/-$/, "")}-${this.hash}`;
  }

  /** Each patch has a manager of its own, so that removing one releases only its fields. */
  patchManager(urn: string): string {
    return `keelson-patch/${this.name.slice(0, 45)}/${this.stack.slice(0, 45)}/${shortHash(this.id + urn)}`;
  }

  /** For objects that are to belong to nobody. An apply under the stack's own would strip the fields that it has given them. */
  get unownedManager(): string {
    return this.patchManager("unowned");
  }

  label<T extends { metadata: KubeObject["metadata"] }>(object: T): T {
    const { metadata } = object;
    const labels = metadata.labels ? Object.assign(shallowCopy(metadata.labels), this.own.labels) : this.own.labels;
    const annotations = metadata.annotations
      ? Object.assign(shallowCopy(metadata.annotations), this.own.annotations)
      : this.own.annotations;
    return { ...object, metadata: Object.assign(shallowCopy(metadata), { labels, annotations }) };
  }

  labels({ metadata }: KubeObject): boolean {
    const owner = metadata.annotations?.[OWNER_ANNOTATION];
    return owner === undefined
      ? metadata.labels?.[STACK_LABEL] === this.hash
      : owner === this.id || this.predecessors.has(owner);
  }

  /**
   * Whether an object is the stack's: it has the ownership labels, or it has the recorded UID and someone has
   * removed the labels.
   */
  owns(live: KubeObject, recordedUid: string | undefined): boolean {
    return this.labels(live) || (!owningStack(live) && recordedUid !== undefined && live.metadata.uid === recordedUid);
  }

  /** Whether the stack has left an object in the cluster, and no other tool has deployed it since. */
  hasLeft(live: KubeObject): boolean {
    const managers = (live.metadata.managedFields ?? []).filter(({ subresource }) => !subresource);
    const deploys = ({ manager, operation }: ManagedFieldsEntry): boolean =>
      manager !== this.manager &&
      (isRival(manager) ||
        manager === "kubectl-client-side-apply" ||
        (operation === "Apply" && isPredecessor(manager)));
    return (
      !owningStack(live) &&
      !owningHelmRelease(live) &&
      managers.some(({ manager, operation }) => manager === this.manager && operation === "Apply") &&
      !managers.some(deploys)
    );
  }
}

/** The id of the stack that owns an object, if one does. */
export function owningStack(live: KubeObject): string | undefined {
  return live.metadata.annotations?.[OWNER_ANNOTATION];
}

export function owningHelmRelease(live: KubeObject): string | undefined {
  return live.metadata.annotations?.["meta.helm.sh/release-name"];
}

/** Who an object belongs to, for a message. */
export function describeOwner(live: KubeObject): string {
  const controller = live.metadata.ownerReferences?.find((owner) => owner.controller);
  const creator = live.metadata.managedFields?.find((entry) => !entry.subresource)?.manager;
  if (owningStack(live)) return `the stack ${owningStack(live)}`;
  if (owningHelmRelease(live)) return `the Helm release ${owningHelmRelease(live)}`;
  if (controller) return `${controller.kind} ${controller.name}`;
  return creator ? `no stack (it was written by ${creator})` : "no stack";
}
