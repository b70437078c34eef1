import { constants } from "node:buffer";
import { createHmac, randomBytes } from "node:crypto";
import { promisify } from "node:util";
import { gunzipSync, gzip } from "node:zlib";
import type { KubeObject, RequestOptions } from "@keelson/cluster";
import { getField } from "@keelson/core";
import * as v from "valibot";
import { jsonSize } from "../manifests/size";
import { DiagnosticError, issuesIn } from "../model/errors";
import { answered, unless } from "../refusals/answers";
import { MOST_BYTES, decodeDocument, encodeDocument, leastChunkBytes, splitIntoChunks } from "./encoding";
import type { SecretRole, StateSecrets } from "./state-secrets";

/**
 * Format 2 has added chunks, format 3 the summary and moves, and format 4 suspension, holds and the controller's facts.
 * An earlier document is read as one that has none.
 */
export const FORMAT = 4;

/** More than etcd could hold: a head that claims more is damaged. */
const MOST_SHARDS = 20_000;
/** How many chunks are on their way at a time. It bounds the memory that a large document takes. */
const CHUNKS_IN_FLIGHT = 16;

const hexSchema = v.pipe(v.string(), v.regex(/^[0-9a-f]+$/));

const headSchema = v.object({
  format: v.number(),
  /** Random for each write. It names the shards, and tells our own write from another's when an answer is lost. */
  writeId: hexSchema,
  /** How many Secrets hold the rest of the content, for this write alone. */
  shards: v.pipe(v.number(), v.integer(), v.minValue(0), v.maxValue(MOST_SHARDS)),
  /** The keyed digests of the chunks that follow the shards. Other documents and versions may share them. */
  chunks: v.optional(v.array(hexSchema)),
});

type Head = v.InferOutput<typeof headSchema>;

/** Which stored state of a document was read, so that a write can't replace one that it hasn't seen. */
export interface Version {
  resourceVersion: string;
  /** When the head was created, by the server's clock. */
  created: string | undefined;
  /** The names of the document's shards and chunks. */
  parts: string[];
  chunks: Head["chunks"];
}

/** What a stored document is, and how to tell that it is whole. */
export interface DocumentKind<T> {
  role: Exclude<SecretRole, "shard" | "chunk">;
  /** Set for a document that is written in many similar versions. */
  chunked?: {
    /** The name of the field that holds the document's long list. */
    list: string;
    /** The least size of a chunk. */
    leastBytes: number;
    /** The other fields change with each write, and stay out of the chunks. */
    listOnly?: boolean;
  };
  /** What a whole document looks like. */
  schema: v.GenericSchema<unknown, Partial<T>>;
  /** What the user can do about a damaged document. */
  remedy: string;
}

export class NewerFormatError extends DiagnosticError {}

export function checkFormat(format: unknown, newest: number, what: string): void {
  if (typeof format !== "number" || format < 1 || (format < newest && !Number.isInteger(format)))
    throw new DiagnosticError("damaged-state", `${what} is damaged: it names no known format.`);
  if (format <= newest) return;
  throw new NewerFormatError(
    "damaged-state",
    `${what} has format ${format}, and this Keelson reads only up to ${newest}.`,
    `Upgrade Keelson.`,
  );
}

const compress = (content: Buffer): Promise<Buffer> => promisify(gzip)(content, { level: 3, chunkSize: 1 << 16 });

const decodeField = (secret: KubeObject, key: string): Buffer =>
  Buffer.from((secret.data as Record<string, string> | undefined)?.[key] ?? "", "base64");

/** The result, or undefined if there is none to be had. */
function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

const CHANGED_MEANWHILE = "state-changed";

/** Keeps JSON documents of any size, compressed, in a head Secret and as many more as they need. */
export class DocumentStore {
  /**
   * @param digestKey keys the names of the chunks that it writes, so that they give nothing away
   * @param mostBytes how large a document that it reads may be, once it is unpacked
   */
  constructor(
    readonly secrets: StateSecrets,
    private readonly digestKey: string,
    private readonly mostBytes: number = constants.MAX_LENGTH,
  ) {}

  async read<T>(
    name: string,
    kind: DocumentKind<T>,
    options: RequestOptions,
  ): Promise<{ document: T; version: Version } | undefined> {
    const what = `The Secret ${this.secrets.owner.stateNamespace}/${name}`;
    const damaged = (cause: string): DiagnosticError =>
      new DiagnosticError(
        "damaged-state",
        `${what}, which holds the stack's ${kind.role}, is damaged: ${cause}. ${kind.remedy}`,
      );
    for (let previous: string | undefined; ;) {
      const secret = await this.secrets.get(name, options);
      if (!secret) return undefined;
      const head = attempt(() => JSON.parse(decodeField(secret, "head").toString()) as Head | null);
      if (typeof head?.format !== "number") throw damaged("its head can't be decoded");
      checkFormat(head.format, FORMAT, what);
      if (!v.is(headSchema, head)) throw damaged("its head can't be decoded");
      const version = this.versionOf(secret, head);
      const tooLarge = (): DiagnosticError =>
        new DiagnosticError(
          "state-size",
          `${what} holds more than the ${this.mostBytes / 1e6} MB that are read here.`,
          "Split the stack.",
        );
      const reading = new AbortController();
      const request = {
        ...options,
        signal: AbortSignal.any([reading.signal, ...(options.signal ? [options.signal] : [])]),
      };
      let bytes = 0;
      const parts = await Promise.all(
        version.parts.map(async (part) => {
          const found = await this.secrets.get(part, request);
          const content = found && decodeField(found, "content");
          if ((bytes += content?.length ?? 0) > this.mostBytes) reading.abort(tooLarge());
          reading.signal.throwIfAborted();
          return content;
        }),
      );
      if (parts.every((part) => part !== undefined)) {
        // Gzipped chunks in a row are one gzip stream.
        const content = Buffer.concat([decodeField(secret, "content"), ...parts]);
        let document: T | undefined;
        try {
          const text = gunzipSync(content, { chunkSize: 1 << 18, maxOutputLength: this.mostBytes });
          document = decodeDocument<T>(text, kind.chunked?.list);
        } catch (error) {
          if (getField(error, "code") === "ERR_BUFFER_TOO_LARGE") throw tooLarge();
        }
        if (!document || !v.is(kind.schema, document)) throw damaged("its content can't be decoded");
        return { document, version };
      }
      const missing = parts.indexOf(undefined);
      // Another run may have switched or deleted the head, and removed its parts, since we read it.
      if (previous === head.writeId)
        throw damaged(`its ${missing < head.shards ? "shard" : "chunk"} ${version.parts[missing]} is missing`);
      previous = head.writeId;
    }
  }

  /**
   * Writes the parts, then switches the head to them. A crash in between leaves the old document whole.
   * The parts of the old one are left for the inventory's sweep.
   */
  async write<T extends object>(
    name: string,
    kind: DocumentKind<T>,
    document: T,
    over: Version | undefined,
    options: RequestOptions,
  ): Promise<Version> {
    const { role, chunked } = kind;
    const bytes = chunked ? jsonSize(document) : 0;
    if (!chunked || bytes <= 4 * chunked.leastBytes)
      return this.switchHead({ name, role, over }, [...encodeDocument(document, undefined)], undefined, options);
    const pieces = encodeDocument(document, chunked.list);
    const own = chunked.listOnly ? [pieces.next().value as Buffer] : [];
    const chunks = await this.storeChunks(splitIntoChunks(pieces, leastChunkBytes(bytes, chunked.leastBytes)), options);
    return this.switchHead({ name, role, over }, own, chunks, options);
  }

  /** Replaces all of a document but its list, which `over` has in chunks of their own. */
  writeAroundList(
    name: string,
    role: SecretRole,
    rest: object,
    over: Version,
    options: RequestOptions,
  ): Promise<Version> {
    return this.switchHead({ name, role, over }, [...encodeDocument(rest, undefined)], over.chunks, options);
  }

  /** @param own the content that comes before the chunks */
  private async switchHead(
    { name, role, over }: { name: string; role: SecretRole; over: Version | undefined },
    own: readonly Buffer[],
    chunks: Head["chunks"],
    options: RequestOptions,
  ): Promise<Version> {
    const content = own.length > 0 ? await compress(Buffer.concat(own)) : Buffer.alloc(0);
    const piece = (index: number): Buffer => content.subarray(index * MOST_BYTES, (index + 1) * MOST_BYTES);
    const shards = Math.max(0, Math.ceil(content.length / MOST_BYTES) - 1);
    const head: Head = { format: FORMAT, writeId: randomBytes(5).toString("hex"), shards, chunks };
    const parts = this.partNames(name, head);
    await Promise.all(
      parts.slice(0, shards).map((shard, index) => this.secrets.addPart(shard, "shard", piece(index + 1), options)),
    );

    const data = { head: JSON.stringify(head), content: piece(0) };
    const written = await this.secrets
      .write({ name, role, resourceVersion: over?.resourceVersion }, data, options)
      .catch(async (error: unknown) => {
        if (!answered(error, 409, 404) || (error.status === 404 && !over)) throw error;
        const current = await this.secrets.get(name, options);
        if (current && decodeField(current, "head").toString() === data.head) return current;
        throw new DiagnosticError(
          CHANGED_MEANWHILE,
          `The Secret ${this.secrets.owner.stateNamespace}/${name} was changed by someone else during this run.`,
          "Run again.",
        );
      });
    return this.versionOf(written, head);
  }

  /** Writes a document under a new name, and resolves to the names of its Secrets, the head first. */
  async add<T extends object>(kind: DocumentKind<T>, document: T, options: RequestOptions): Promise<string[]> {
    const name = `${this.secrets.owner.stateName}-${kind.role}-${randomBytes(5).toString("hex")}`;
    return [name, ...(await this.write(name, kind, document, undefined, options)).parts];
  }

  /** Writes a document that nothing refers to yet. A run that crashed may have left one of that name. */
  async overwrite<T extends object>(
    name: string,
    kind: DocumentKind<T>,
    document: T,
    options: RequestOptions,
  ): Promise<Version> {
    return this.write(name, kind, document, undefined, options).catch(async (error: unknown) => {
      if (issuesIn(error)?.[0]?.code !== CHANGED_MEANWHILE) throw error;
      await this.secrets.remove([{ name, role: kind.role }], options);
      return this.write(name, kind, document, undefined, options);
    });
  }

  /**
   * Stores the chunks that are not there yet, and resolves to the digests of all. Under the lock, nobody deletes a
   * chunk meanwhile.
   */
  private async storeChunks(chunks: Iterable<Buffer>, options: RequestOptions): Promise<string[]> {
    const stored = new Set((await this.secrets.list(options, "chunk").catch(unless(403)))?.map(({ name }) => name));
    const digests: string[] = [];
    const queue = chunks[Symbol.iterator]() as IterableIterator<Buffer>;
    const work = async (): Promise<void> => {
      for (const chunk of queue) {
        const digest = createHmac("sha256", this.digestKey).update(chunk).digest("hex").slice(0, 32);
        const name = this.chunkName(digest);
        digests.push(digest);
        if (stored.has(name)) continue;
        stored.add(name);
        await this.secrets.addPart(name, "chunk", await compress(chunk), options);
      }
    };
    await Promise.all(Array.from({ length: CHUNKS_IN_FLIGHT }, work));
    return digests;
  }

  private chunkName(digest: string): string {
    return `${this.secrets.owner.stateName}-chunk-${digest}`;
  }

  private partNames(name: string, { writeId, shards, chunks = [] }: Head): string[] {
    return [
      ...Array.from({ length: shards }, (_, index) => `${name}.${writeId}.${index + 1}`),
      ...chunks.map((digest) => this.chunkName(digest)),
    ];
  }

  private versionOf({ metadata }: KubeObject, head: Head): Version {
    return {
      resourceVersion: metadata.resourceVersion!,
      created: metadata.creationTimestamp,
      parts: this.partNames(metadata.name, head),
      chunks: head.chunks,
    };
  }
}
