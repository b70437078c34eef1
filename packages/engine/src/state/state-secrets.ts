import type { Cluster, KubeObject, RequestOptions } from "@keelson/cluster";
import pLimit from "p-limit";
import { unless } from "../refusals/answers";
import type { Owner } from "../model/owner";
import { KNOWN } from "../session/connection";
import { MOST_BYTES } from "./encoding";

export const STATE_LABEL = "keelson/state";
export const STATE_OF_LABEL = "keelson/state-of";
export const STATE_OWNER_ANNOTATION = "keelson/state-owner";
/** The size of a Secret's content, so that a list of metadata tells how large the state is. */
const BYTES_ANNOTATION = "keelson/bytes";

/** The value of a Secret's state label. A `shard` or a `chunk` is part of a document, and any other is its head. */
export type SecretRole = "inventory" | "renamed" | "revision" | "rendering" | "helm-records" | "shard" | "chunk";

export interface ListedSecret {
  name: string;
  role: SecretRole;
  bytes: number;
}

/** The Secrets that hold one stack's state. */
export class StateSecrets {
  /** Each request in flight needs a connection, whose handshake costs more than reading a Secret. */
  private readonly reading = pLimit(6);

  /** Secrets of other stacks, by the names that they will have here once a planned move has been made. */
  private readonly borrowed = new Map<string, { from: StateSecrets; name: string }>();

  constructor(
    readonly cluster: Cluster,
    readonly owner: Owner,
  ) {}

  get(name: string, options: RequestOptions): Promise<KubeObject | undefined> {
    const other = this.borrowed.get(name);
    return other
      ? other.from.get(other.name, options)
      : this.reading(() => this.cluster.get(this.address(name), options));
  }

  /** The name that another stack's Secret has as one of this stack's. A head names its parts without that prefix. */
  nameFor(from: StateSecrets, name: string): string {
    return this.owner.stateName + name.slice(from.owner.stateName.length);
  }

  /** Reads another stack's Secret in place of the copy that a move would make. */
  borrow(from: StateSecrets, name: string): void {
    this.borrowed.set(this.nameFor(from, name), { from, name });
  }

  /** Copies another stack's Secret, unless it is gone or has been copied before. */
  async copy(from: StateSecrets, name: string, options: RequestOptions): Promise<void> {
    const secret = await from.get(name, options);
    if (!secret) return;
    const { head, content = "" } = (secret.data ?? {}) as Record<string, string | undefined>;
    await this.write(
      { name: this.nameFor(from, name), role: secret.metadata.labels?.[STATE_LABEL] as SecretRole },
      { head: head && Buffer.from(head, "base64").toString(), content: Buffer.from(content, "base64") },
      options,
    ).catch(unless(409));
  }

  /** Creates a Secret or, given the `resourceVersion` that it has, replaces it. */
  write(
    { name, role, resourceVersion }: { name: string; role: SecretRole; resourceVersion?: string | undefined },
    { head, content }: { head?: string | undefined; content: Buffer },
    options: RequestOptions,
  ): Promise<KubeObject> {
    const labels = { [STATE_LABEL]: role, [STATE_OF_LABEL]: this.owner.hash };
    const annotations = { [STATE_OWNER_ANNOTATION]: this.owner.id, [BYTES_ANNOTATION]: String(content.length) };
    const secret = {
      apiVersion: "v1",
      kind: "Secret",
      type: "keelson/state",
      metadata: { name, resourceVersion, labels, annotations },
      // Later revisions rely on a chunk without reading it.
      immutable: role === "chunk" || undefined,
      data: { head: head && Buffer.from(head).toString("base64"), content: content.toString("base64") },
    };
    const address = this.address(name);
    return resourceVersion ? this.cluster.put(address, secret, options) : this.cluster.create(address, secret, options);
  }

  /** Stores a shard or a chunk. A part's name stands for its content, so a part that exists already is the same. */
  async addPart(name: string, role: "shard" | "chunk", content: Buffer, options: RequestOptions): Promise<void> {
    await this.write({ name, role }, { content }, options).catch(unless(409));
  }

  /** Lists the stack's state Secrets, those that a crash left behind included. */
  async list(options: RequestOptions, only?: SecretRole): Promise<ListedSecret[]> {
    const labelSelector = `${STATE_OF_LABEL}=${this.owner.hash}${only ? `,${STATE_LABEL}=${only}` : ""}`;
    const selection = { resource: KNOWN.secrets, namespace: this.owner.stateNamespace, labelSelector };
    const found = await this.cluster.list(selection, { ...options, metadataOnly: true });
    return found.map(({ metadata: { name, labels, annotations } }) => {
      const role = labels?.[STATE_LABEL] as SecretRole;
      // Format 1 didn't note the size. For each shard, there is one full Secret before it.
      return { name, role, bytes: Number(annotations?.[BYTES_ANNOTATION]) || (role === "shard" ? MOST_BYTES : 0) };
    });
  }

  /** Heads go first, so that neither a reader nor a crash ever finds one whose parts are missing. */
  async remove(secrets: readonly Omit<ListedSecret, "bytes">[], options: RequestOptions): Promise<void> {
    for (const parts of [false, true]) {
      const own = secrets.filter(({ role }) => (role === "shard" || role === "chunk") === parts);
      await Promise.all(own.map(({ name }) => this.cluster.delete(this.address(name), options)));
    }
  }

  private address(name: string): Parameters<Cluster["get"]>[0] {
    return { resource: KNOWN.secrets, namespace: this.owner.stateNamespace, name };
  }
}
