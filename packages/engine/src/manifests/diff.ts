import type { KubeObject } from "@keelson/cluster";
import {
  LAST_APPLIED,
  type Path,
  SECRET_MARK,
  SERVER_METADATA,
  type SecretPath,
  UNKNOWN_MARK,
  formatPath,
  getField,
  isRecord,
  isUnknown,
  mapFields,
  mapLeaves,
  replaceSecrets,
  sameData,
} from "@keelson/core";
import { compare } from "fast-json-patch";
import type { Change, PatchOperation } from "../model/events";
import { findTaker } from "./field-sets";
import { without } from "./manifest";
import { masked } from "./masking";

/** What tells a difference that the cluster caused from one that the program did. */
export interface Drift {
  /** The stack's own field managers. A field that another has taken from them is drift. */
  managers: readonly string[];
  /** The declaration is unchanged, so every difference is drift. */
  all: boolean;
}

/** The fields that name a list's items, in order of preference. */
const ITEM_KEYS = ["mountPath", "name", "containerPort", "port", "key", "host", "type", "topologyKey", "ip"];

function findMergeKey(...lists: unknown[][]): string | undefined {
  const names = (list: unknown[], key: string): unknown[] => list.map((item) => getField(item, key));
  return ITEM_KEYS.find((key) =>
    lists.every((list) => !names(list, key).includes(undefined) && new Set(names(list, key)).size === list.length),
  );
}

interface Place {
  text: string;
  /** The path of the place in the planned object. */
  path: Path;
  /** The path of the place in the live object, whose lists may be in another order. */
  livePath: Path;
}

const ROOT: Place = { text: "", path: [], livePath: [] };

function* changesBetween(
  before: unknown,
  after: unknown,
  at: Place,
  show: (value: unknown) => unknown,
): Generator<Place & Pick<Change, "before" | "after">> {
  if (sameData(before, after)) return;
  const into = (text: string, step: string | number, liveStep = step): Place => ({
    text: at.text + text,
    path: [...at.path, step],
    livePath: [...at.livePath, liveStep],
  });
  const [a, b] = [before ?? (isRecord(after) ? {} : undefined), after ?? (isRecord(before) ? {} : undefined)];
  const whole = (before === undefined || after === undefined) && (typeof at.path.at(-1) === "number" || sameData(a, b));
  if (isRecord(a) && isRecord(b) && !whole) {
    for (const key of new Set([...Object.keys(a), ...Object.keys(b)])) {
      const name = formatPath([key]);
      yield* changesBetween(
        getField(a, key),
        getField(b, key),
        into(at.text && !name.startsWith("[") ? `.${name}` : name, key),
        show,
      );
    }
    return;
  }
  const key = Array.isArray(a) && Array.isArray(b) ? findMergeKey(a, b) : undefined;
  if (key && Array.isArray(a) && Array.isArray(b)) {
    const [olds, news] = [a.map((item) => getField(item, key)), b.map((item) => getField(item, key))];
    const [oldOrder, newOrder] = [
      olds.filter((name) => news.includes(name)),
      news.filter((name) => olds.includes(name)),
    ];
    if (!sameData(oldOrder, newOrder)) yield { ...at, text: `${at.text} (order)`, before: oldOrder, after: newOrder };
    for (const name of new Set([...olds, ...news])) {
      yield* changesBetween(
        a[olds.indexOf(name)],
        b[news.indexOf(name)],
        into(`[${String(show(name))}]`, news.indexOf(name), olds.indexOf(name)),
        show,
      );
    }
  } else if (Array.isArray(a) && Array.isArray(b) && a.length === b.length && a.every(isRecord)) {
    for (const index of a.keys()) yield* changesBetween(a[index], b[index], into(`[${index}]`, index), show);
  } else yield { ...at, before, after };
}

/** The changes between two plain values, with list items matched by their key. */
export function listChangesBetween(before: unknown, after: unknown): Change[] {
  return [...changesBetween(before, after, ROOT, (value) => value)].map(({ text, before: old, after: now }) => ({
    path: text,
    before: old,
    after: now,
  }));
}

/** Whether one of two paths leads into the other. */
const overlap = (a: Path, b: Path): boolean => a.every((step, index) => index >= b.length || step === b[index]);

function comparable(object: KubeObject): object {
  return { ...without(object, ["status", "apiVersion"]), metadata: without(object.metadata, SERVER_METADATA) };
}

/** The difference between a live object and a planned one. It is found on the real values, and shown on masked ones. */
export function diffObjects(
  live: KubeObject,
  planned: KubeObject,
  secrets: readonly SecretPath[],
  report: { showSecrets: boolean },
  { drift, regenerated = [] }: { drift?: Drift | undefined; regenerated?: readonly Path[] } = {},
): { patch: PatchOperation[]; changes?: Change[] } {
  if (sameData(comparable(live), comparable(planned))) return { patch: [] };
  // kubectl's annotation repeats the whole object, secrets included.
  const hidden =
    report.showSecrets || secrets.length === 0 ? [] : [...secrets, ["metadata", "annotations", LAST_APPLIED]];
  // Each value that can't go through a JSON differ, or mustn't be shown, travels as a token. Equal values share one.
  const tokens = new Map<unknown, string>();
  const shown = new Map<unknown, unknown>();
  const token = (value: unknown, as: unknown): string => {
    if (!tokens.has(value)) tokens.set(value, `\0${tokens.size}`);
    if (shown.get(tokens.get(value)) !== SECRET_MARK) shown.set(tokens.get(value), as);
    return tokens.get(value)!;
  };
  const encode = (object: KubeObject): object => {
    const covered = replaceSecrets(comparable(object), hidden, (secret) =>
      mapLeaves(secret, (leaf) => token(leaf, SECRET_MARK)),
    );
    return mapLeaves(covered, (leaf) =>
      isUnknown(leaf) ? token(leaf, UNKNOWN_MARK) : typeof leaf === "bigint" ? token(leaf, leaf) : leaf,
    ) as object;
  };
  const show = (value: unknown): unknown => mapLeaves(value, (leaf) => shown.get(leaf) ?? leaf);
  const [before, after] = [encode(live), encode(planned)];

  const changes = [...changesBetween(before, after, ROOT, show)].map(({ text, path, livePath, ...values }): Change => {
    const author = drift && values.before !== undefined ? findTaker(live, livePath, drift.managers) : undefined;
    const sides = mapFields(values, show);
    return {
      path: text,
      ...(sides.before !== undefined && { before: sides.before }),
      ...(sides.after !== undefined && { after: sides.after }),
      ...((author || drift?.all) && { drift: author?.manager ?? true }),
      ...(author?.time && { time: author.time }),
      ...(regenerated.some((other) => overlap(path, other)) && { regenerated: true }),
    };
  });
  const patch = compare(before, after).map((operation) =>
    "value" in operation ? { ...operation, value: show(operation.value) } : operation,
  );
  return { patch: patch as PatchOperation[], changes };
}

/** The patch that makes an object from nothing. */
export function creationPatch(
  manifest: KubeObject,
  secrets: readonly SecretPath[],
  report: { showSecrets: boolean },
): PatchOperation[] {
  return [{ op: "add", path: "", value: masked(manifest, secrets, report, { byLeaf: true }) }];
}
