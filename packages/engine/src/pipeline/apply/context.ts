import type { RequestOptions } from "@keelson/cluster";
import type { Digest } from "../../model/digest";
import type { Entry, EntryUpdate } from "../../model/entry";
import type { NodeId, Properties } from "../../model/nodes";
import type { Session } from "../../session/session";
import type { DocumentKind } from "../../state/document-store";
import type { WriteChecks } from "../check/write-checks";
import type { LiveObjects } from "../live/live-objects";
import type { Waiter } from "../wait/waiter";
import type { Progress } from "./progress";

/** What an executor can use. */
export interface ApplyContext<E extends Entry = Entry> extends Progress {
  readonly session: Session;
  readonly liveObjects: LiveObjects;
  readonly waiter: Waiter;
  readonly checks: WriteChecks;
  readonly digest: Digest;
  /** The resource's arguments, evaluated on the real objects. */
  inputs(): Promise<Properties>;

  /** What a resource that this one needs has applied. */
  outcome(id: NodeId): Promise<Outcome>;
  /** Waits for all that the resource needs, for an action with `awaitsOwnNeeds`. */
  needs(): Promise<void>;
  /** Runs requests that write: within the concurrency limit, only while the lock is held, retried for up to `timeout`. */
  write<T>(action: (request: RequestOptions) => Promise<T>, timeout?: number): Promise<T>;
  /** Has a change to the entry stored at once, for a fact that must hold whatever happens next. */
  checkpoint(update: EntryUpdate<E>): Promise<void>;
  /** Stores a document with the stack's state, and resolves to the names of its Secrets. It stays while an entry names them. */
  store<T extends object>(kind: DocumentKind<T>, document: T): Promise<string[]>;
  /** Runs requests once the others that are under this key have ended. */
  inTurn<T>(key: string, requests: () => Promise<T>): Promise<T>;
  /** Ends the next of several steps. */
  endStep(): void;
}

/** What has come of an action, once its resource exists. */
export interface Outcome<E extends Entry = Entry> {
  /** What Outputs see. One that is costly is asked for only if an Output reads it. */
  readonly properties: Properties | (() => Promise<Properties>);
  /** The change to the resource's entry. */
  readonly entry?: EntryUpdate<E> | undefined;
  /** The plain inputs that a revision keeps to do the same again. */
  readonly record?: Properties | undefined;
  /** Waits until the resource is ready. */
  ready?: (() => Promise<Pick<Outcome<E>, "properties" | "entry">>) | undefined;
}

export const outcomeProperties = async ({ properties }: Outcome): Promise<Properties> =>
  typeof properties === "function" ? properties() : properties;
