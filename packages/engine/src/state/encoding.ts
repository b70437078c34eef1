import { type Fields, parseJson, stringifyJson } from "@keelson/core";

/** A Secret holds 1 MiB, and etcd takes 1.5 MiB a request. */
export const MOST_BYTES = 700_000;

/** A cut depends on this many bytes before it. JSON repeats itself so much that a short window would find few cuts. */
const WINDOW = 1024;
const FACTOR = 0x01000193;
const OLDEST_FACTOR = Array.from({ length: WINDOW }).reduce<number>((power) => Math.imul(power, FACTOR), 1);

/** A document as JSON Lines, piece by piece. The first is the document with its list empty, and the others have the items. */
export function* encodeDocument(document: object, list: string | undefined): Generator<Buffer> {
  yield Buffer.from(stringifyJson(list ? { ...document, [list]: [] } : document));
  let text = "";
  for (const item of list ? ((document as Fields)[list] as unknown[]) : []) {
    text += `\n${stringifyJson(item)}`;
    if (text.length < 2 * MOST_BYTES) continue;
    yield Buffer.from(text);
    text = "";
  }
  yield Buffer.from(text);
}

/**
 * Decodes a document line by line, since the whole may be longer than a string can be. A document without chunks is
 * a single line.
 */
export function decodeDocument<T>(content: Buffer, list: string | undefined): T {
  const lines: unknown[] = [];
  for (let start = 0, end; start < content.length; start = end + 1) {
    end = content.indexOf(0x0a, start);
    if (end < 0) end = content.length;
    lines.push(parseJson(content.toString("utf8", start, end)));
  }
  const document = lines.shift() as Fields;
  if (list && lines.length > 0) document[list] = lines;
  return document as T;
}

/** Where the first chunk ends: at the first place after `least` bytes where a rolling hash says so. */
function findCut(content: Buffer, least: number): number {
  const [end, shift] = [Math.min(content.length, MOST_BYTES), Math.clz32(least) + 1];
  let hash = 0;
  for (let at = least - WINDOW; at < end; at++) {
    hash = (Math.imul(hash, FACTOR) + content[at]!) | 0;
    if (at < least) continue;
    hash = (hash - Math.imul(content[at - WINDOW]!, OLDEST_FACTOR)) | 0;
    if (Math.imul(hash, 0x9e3779b1) >>> shift === 0) return at + 1;
  }
  return end;
}

/**
 * Cuts content at places that depend on the content alone, so that a change leaves all chunks but its own as they were.
 * @param least a power of two. Chunks are about twice as long.
 */
export function* splitIntoChunks(pieces: Iterable<Buffer>, least: number): Generator<Buffer> {
  let rest: Buffer = Buffer.alloc(0);
  const take = (): Buffer => {
    const chunk = rest.subarray(0, findCut(rest, least));
    rest = rest.subarray(chunk.length);
    return chunk;
  };
  for (const piece of pieces) {
    rest = Buffer.concat([rest, piece]);
    while (rest.length >= MOST_BYTES) yield take();
  }
  while (rest.length > 0) yield take();
}

/** Small chunks make a change cheap, and large ones need few requests. This gives a few dozen, until they are full. */
export function leastChunkBytes(documentBytes: number, least: number): number {
  return Math.min(2 ** 18, Math.max(least, 2 ** Math.floor(Math.log2(documentBytes / 64))));
}
