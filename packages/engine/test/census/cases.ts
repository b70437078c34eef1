import type { Address, Cluster } from "@keelson/cluster";
import { type Path, getPath, isRecord, sameData } from "@keelson/core";
import { withValue } from "../../src/manifests/edits";
import { type Schema, candidates, schemaAt } from "./fields";

/** A manifest, and what the server makes of it as a new object. */
export interface State {
  manifest: any;
  fresh: any;
}

/** One field's values, on an object of its own. A field that is required has no `unset`, and one with a single value no `changed`. */
export interface Case {
  path: Path;
  unset?: State;
  set: State;
  changed?: State;
}

/** `withValue`, which also makes the lists on the way. */
export function put(object: any, [step, ...rest]: Path, value: unknown): any {
  if (step === undefined) return value;
  const container = object ?? (typeof step === "number" ? [] : {});
  return withValue(container, [step], put(container[step], rest, value));
}

/** The value with what the schema requires on the way to it. */
function withField(object: any, root: Schema, path: Path, value: unknown): any {
  for (let depth = 1; depth < path.length; depth++) {
    const above = path.slice(0, depth);
    const schema = schemaAt(root, above);
    if (schema?.fields.length && getPath(object, above) === undefined)
      object = put(object, above, candidates(schema, "")[0]);
  }
  return put(object, path, value);
}

const nameOf = (path: Path) => String(path.findLast((step) => typeof step === "string"));
const leadsTo = (path: Path, other: Path) => path.every((step, index) => step === other[index]);

/** The longest start of the server's path that the schema knows. The server leaves out some indexes and some steps. */
function blamedPath(root: Schema, field = ""): Path {
  const path: (string | number)[] = [];
  for (const word of field.split(/[.[\]]+/).filter(Boolean)) {
    if (schemaAt(root, path)!.type === "array") {
      path.push(/^\d+$/.test(word) ? Number(word) : 0);
      if (/^\d+$/.test(word)) continue;
    }
    const known = schemaAt(root, path)!.fields.find((one) => one.toLowerCase() === word.toLowerCase());
    if (known) path.push(known);
  }
  return path;
}

/** Other objects that might cure a cause of refusal: with another value in the blamed field, below it or beside it. */
function* cures(object: any, root: Schema, pinned: Path, { field, message }: any): Generator<any> {
  const blamed = blamedPath(root, field);
  const offered = [...(/(?:supported values|must be|only).*/i.exec(message)?.[0] ?? "").matchAll(/["'`](\w+)["'`]/g)];
  function* others(path: Path, most: number) {
    if (path.length === 0 || leadsTo(path, pinned) || leadsTo(pinned, path) || path[0] === "metadata") return;
    const [schema, now] = [schemaAt(root, path)!, getPath(object, path)];
    const named = schema.type === "string" && !schema.enum ? offered.map(([, word]) => word) : [];
    for (const value of [...named, ...candidates(schema, nameOf(path)).slice(0, schema.enum ? 9 : most)])
      if (!sameData(value, now)) yield withField(object, root, path, value);
    if (now !== undefined) yield withValue(object, path, undefined);
  }
  function* within(path: Path, wanted: (name: string, schema: Schema) => boolean) {
    const schema = schemaAt(root, path)!;
    for (const name of schema.fields) if (wanted(name, schema.at(name)!)) yield* others([...path, name], 1);
  }
  const isMentioned = (name: string) => new RegExp(`\\b${name}\\b`, "i").test(message);
  const above = blamed.map((_, index) => blamed.slice(0, index)).reverse();
  if (/^Forbidden/.test(message) && !leadsTo(blamed, pinned) && blamed.length > 1)
    yield withValue(object, blamed, undefined);
  yield* others(blamed, 9);
  for (const path of [blamed, ...above]) yield* within(path, isMentioned);
  if (/^Invalid|^Unsupported/.test(message) && leadsTo(pinned, blamed)) return;
  yield* within(blamed, () => true);
  for (const path of above.slice(0, 1)) yield* within(path, (_, schema) => Boolean(schema.enum));
}

/** How many dry runs one value may take. */
const TRIES = 30;

/** Finds a field's values by asking the server. Resolves to undefined if it takes none that were tried. */
export async function findCase(cluster: Cluster, address: Address, root: Schema, base: any, path: Path) {
  let tries = 0;
  const ask = (manifest): Promise<Partial<State> & { causes?: any[] }> =>
    cluster.create({ ...address, name: undefined }, manifest, { dryRun: true, retryUntil: 0 }).then(
      (fresh) => ({ manifest, fresh }),
      // A few invalid objects make the server's validation panic, which cuts the connection.
      (error) => ({ causes: error.causes ?? [] }),
    );
  async function complete(manifest, answer?): Promise<State | undefined> {
    answer ??= await ask(manifest);
    if (answer.fresh) return answer;
    const [cause] = answer.causes;
    const remains = ({ field, reason }) => field === cause.field && reason === cause.reason;
    for (const cured of cause ? cures(manifest, root, path, cause) : []) {
      if (tries++ > TRIES) return undefined;
      const next = await ask(cured);
      const isBetter = next.fresh || (next.causes!.length > 0 && !next.causes!.some(remains));
      const done = isBetter && (await complete(cured, next));
      if (done) return done;
    }
    return undefined;
  }

  const found: State[] = [];
  let spent = 0;
  for (const value of candidates(schemaAt(root, path)!, nameOf(path))) {
    if (found.length === 2 || spent > 2 * TRIES) break;
    const start = found[0]?.manifest ?? base;
    const before = getPath(base, path);
    tries = 0;
    // A map that the base has, such as the pods' labels, keeps its keys.
    const state = await complete(
      withField(start, root, path, isRecord(before) ? { ...before, ...(value as object) } : value),
    );
    spent += tries;
    if (state) found.push(state);
  }
  const [set, changed] = found;
  if (!set) return undefined;
  const inBase = getPath(base, path);
  const without = withValue(set.manifest, path, undefined);
  const leavesEmptyItem = typeof path.at(-2) === "number" && sameData(getPath(without, path.slice(0, -1)), {});
  const unsets = isRecord(inBase)
    ? [base]
    : [...(leavesEmptyItem ? [] : [without]), ...(inBase === undefined ? [base] : [])];
  for (const manifest of unsets) {
    const unset = await ask(manifest);
    if (unset.fresh) return { path, unset: unset as State, set, changed };
  }
  return changed && { path, set, changed };
}
