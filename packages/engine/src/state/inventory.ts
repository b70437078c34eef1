import { randomBytes } from "node:crypto";
import type { RequestOptions } from "@keelson/cluster";
import * as v from "valibot";
import { NONE, memo } from "../model/collections";
import { type Digest, keyedDigest } from "../model/digest";
import { type Entry, type EntryUpdate, isSameWhenStored, updatedEntry } from "../model/entry";
import { DiagnosticError } from "../model/errors";
import { NO_PROPERTIES } from "../model/nodes";
import { Owner } from "../model/owner";
import { identitySchema } from "../model/schemas";
import { answered, unless } from "../refusals/answers";
import type { ClusterConnection } from "../session/connection";
import { DocumentStore, type Version } from "./document-store";
import {
  type EntryFormats,
  type InventoryFacts,
  type StoredInventory,
  fitsItsRole,
  inventoryKind,
} from "./inventory-format";
import { packEntries, unpackEntries } from "./packing";
import { STATE_LABEL, StateSecrets } from "./state-secrets";
import { SummaryWriter, summarize } from "./summary";

/** What a stack has in its clusters. Results are folded in here, in memory, and stored by `save`. */
export class Inventory {
  readonly digest: Digest;
  /** Whether the stack had an inventory when this run began. */
  readonly existed: boolean;
  private readonly byKey: Map<string, Entry>;
  private current: InventoryFacts;
  /** Which parts differ from what is stored. */
  private changed: { entries: boolean; facts: boolean };
  private saving: Promise<unknown> = Promise.resolve();
  private readonly digests = new Map<string, Digest>();
  private readonly summary: SummaryWriter;
  /** The server's refusal to store a first summary. The stack then goes on without one. */
  summaryRefusal: Error | undefined;

  private constructor(
    readonly store: DocumentStore,
    private readonly name: string,
    private readonly formats: EntryFormats,
    private version: Version | undefined,
    { entries, ...facts }: StoredInventory,
  ) {
    this.byKey = new Map(unpackEntries(entries).map((entry) => [entry.key, entry]));
    this.current = facts;
    this.digest = keyedDigest(facts.digestKey);
    this.summary = new SummaryWriter(store.secrets.cluster, store.secrets.owner);
    this.existed = version !== undefined;
    this.changed = { entries: false, facts: !this.existed };
  }

  get entries(): ReadonlyMap<string, Entry> {
    return this.byKey;
  }

  /** When the stack's first run stored its state. */
  get created(): string | undefined {
    return this.version?.created;
  }

  /** The `resourceVersion` of the head Secret, as it was read or last written. */
  get resourceVersion(): string | undefined {
    return this.version?.resourceVersion;
  }

  get facts(): InventoryFacts {
    return this.current;
  }

  get owner(): Owner {
    return this.store.secrets.owner;
  }

  /** The digest for what an entry records. One that has been moved here keeps the key of the stack that it came from. */
  digestFor(key: string | undefined): Digest {
    const own = key === undefined ? undefined : this.byKey.get(key)?.digestKey;
    return own === undefined ? this.digest : memo(this.digests, own, () => keyedDigest(own));
  }

  /** @param newKey the key of the digests, if the stack has no inventory yet */
  static async read(
    connection: ClusterConnection,
    owner: Owner,
    formats: EntryFormats,
    { mostBytes, ...options }: RequestOptions & { mostBytes?: number | undefined },
    newKey = randomBytes(24).toString("base64url"),
  ): Promise<Inventory> {
    const secrets = new StateSecrets(connection.cluster, owner);
    const found = await new DocumentStore(secrets, newKey, mostBytes).read(
      owner.stateName,
      inventoryKind(formats),
      options,
    );
    const stored = found?.document ?? {
      digestKey: newKey,
      defaultNamespace: connection.namespace,
      entries: [],
      outputs: { value: {}, secrets: [] },
      installed: [],
      contexts: {},
      revisions: [],
      updated: "",
    };
    return new Inventory(
      new DocumentStore(secrets, stored.digestKey, mostBytes),
      owner.stateName,
      formats,
      found?.version,
      stored,
    );
  }

  put(entry: Entry): void {
    if (!isSameWhenStored(this.byKey.get(entry.key), entry)) {
      // One entry that its schema refuses would make the whole inventory unreadable.
      if (!v.is(identitySchema, entry) || !fitsItsRole(entry, this.formats))
        throw new DiagnosticError(
          "state-not-saved",
          `The record of ${entry.urn} can't be stored: one of its fields has the wrong type.`,
          "Check the resource's arguments.",
        );
      this.changed.entries = true;
    }
    this.byKey.set(entry.key, entry);
  }

  /** Takes in what a step has learnt about its entry. */
  fold<E extends Entry>(key: string, update: EntryUpdate<E>): void {
    const entry = this.byKey.get(key);
    if (update === "remove") this.changed.entries = this.byKey.delete(key) || this.changed.entries;
    else if (entry) this.put(updatedEntry(entry, update));
  }

  setFacts(facts: Partial<InventoryFacts>): void {
    const earlier = this.current;
    this.current = { ...earlier, ...facts };
    this.changed.facts ||= !isSameWhenStored(earlier, this.current);
  }

  /** Saves take turns, each on the version of the last. */
  save(options: RequestOptions): Promise<void> {
    const write = async (): Promise<void> => {
      const isUnchanged = !this.changed.entries && !this.changed.facts;
      // The summary describes what has been stored, and steps go on meanwhile.
      const [facts, entries] = [this.facts, [...this.entries.values()]];
      const updated = (await this.write(options)) ?? facts.updated;
      await this.publish({ ...facts, updated }, entries, isUnchanged, options);
    };
    const saved = this.saving.then(write, write);
    this.saving = saved;
    return saved;
  }

  private async publish(
    facts: InventoryFacts,
    entries: readonly Entry[],
    isUnchanged: boolean,
    options: RequestOptions,
  ): Promise<void> {
    if (this.summaryRefusal) return;
    try {
      await this.summary.write(summarize(this.owner, facts, entries, this.formats), isUnchanged, options);
      this.setFacts({ hasSummary: true });
    } catch (error) {
      // A summary that stayed behind would give other stacks old outputs.
      if (facts.hasSummary || !answered(error, 400, 403, 422)) throw error;
      this.summaryRefusal = error;
    }
  }

  /** Stores the inventory, and resolves to the time that it has put in. Resolves to undefined if nothing has changed. */
  private async write(options: RequestOptions): Promise<string | undefined> {
    const { store, name, version, changed } = this;
    if (!changed.entries && !changed.facts) return undefined;
    const role = this.facts.renamedTo ? "renamed" : "inventory";
    // What changes from here on is for the next save.
    this.changed = { entries: false, facts: false };
    const rest = { ...this.facts, entries: [], updated: new Date().toISOString() };
    const written =
      version?.chunks && !changed.entries
        ? store.writeAroundList(name, role, rest, version, options)
        : store.write(
            name,
            { ...inventoryKind(this.formats), role },
            { ...rest, entries: packEntries([...this.entries.values()]) },
            version,
            options,
          );
    this.version = await written.catch((error: unknown) => {
      this.changed = { entries: changed.entries || this.changed.entries, facts: true };
      throw error;
    });
    return (this.current = { ...this.current, updated: rest.updated }).updated;
  }

  /** The Secrets that it refers to, its own included. */
  secretNames(): Set<string> {
    const names = new Set([
      this.name,
      ...(this.version?.parts ?? []),
      ...this.facts.revisions.flatMap(({ secrets = [] }) => secrets),
    ]);
    for (const entry of this.entries.values())
      for (const name of this.formats(entry).documents?.(entry) ?? NONE) names.add(name);
    return names;
  }

  /** Deletes the stack's Secrets that the saved inventory doesn't refer to: old shards, dropped revisions, and what a crash left. */
  async sweep(options: RequestOptions): Promise<void> {
    const [{ secrets }, wanted] = [this.store, this.secretNames()];
    await secrets.remove(
      (await secrets.list(options)).filter(({ name }) => !wanted.has(name)),
      options,
    );
  }

  /**
   * Deletes all the stack's state. The inventory is emptied first and goes last, so that after a crash the stack is still
   * listed, with its expiry, for as long as any of its Secrets is there.
   */
  async erase(options: RequestOptions): Promise<void> {
    const { secrets } = this.store;
    const { hasSummary, formerIds = [] } = this.facts;
    // The summary goes first, so that no stack reads outputs that are gone.
    await this.summary.remove(options).catch((error: unknown) => {
      if (hasSummary || !answered(error, 403)) throw error;
    });
    if (!this.version) return secrets.remove(await secrets.list(options), options);
    this.setFacts({ revisions: [], outputs: NO_PROPERTIES, installed: [], masking: undefined, contract: undefined });
    await this.saving.catch(() => {});
    await this.write(options);
    await this.sweep(options);
    for (const id of formerIds) await this.freeName(Owner.parse(id), options).catch(unless(403));
    await secrets.remove([{ name: this.name, role: "inventory" }], options);
  }

  /** Deletes what says, under a former name, that the stack has been renamed. */
  private async freeName(former: Owner, options: RequestOptions): Promise<void> {
    const secrets = new StateSecrets(this.store.secrets.cluster, former);
    const head = await secrets.get(former.stateName, options);
    if (head?.metadata.labels?.[STATE_LABEL] !== "renamed") return;
    await new SummaryWriter(secrets.cluster, former).remove(options);
    await secrets.remove([{ name: former.stateName, role: "renamed" }], options);
  }
}
