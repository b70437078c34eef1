import { groupKind } from "@keelson/data";
import { findCondition, describeCondition, hasStatus, statusIsStale } from "./conditions";
import { compileJsonPath } from "./json-path";
import type { Observed, Verdict } from "./types";
import { readyBy, unobserved, waiting } from "./verdicts";

type Wait = (object: Observed) => Verdict;

function forCondition(type: string, status: string): Wait {
  return (object) => {
    const condition = findCondition(object, type);
    if (!condition) return waiting(`no ${type} condition yet`);
    if (condition.stale) return unobserved(object);
    return hasStatus(condition, status) ? readyBy(describeCondition(condition)) : waiting(describeCondition(condition));
  };
}

function spell(value: unknown): string {
  if (typeof value !== "object") return String(value);
  return JSON.stringify(value, (_key, member: unknown) => (typeof member === "bigint" ? String(member) : member));
}

function forPath(path: string, expected: string | undefined): Wait {
  const query = compileJsonPath(path);
  return (object) => {
    if (statusIsStale(object)) return unobserved(object);
    const seen = query(object)
      .filter((value) => value !== null)
      .map(spell);
    if (expected === undefined ? seen.length > 0 : seen.includes(expected)) return readyBy(`${path} matches`);
    if (seen.length === 0) return waiting(`${path} has no value yet`);
    if (groupKind(object) === "/Secret") return waiting(`${path} is [secret], which is not the awaited value`);
    return waiting(`${path} is ${seen.map((value) => value || '""').join(", ")}, not ${expected}`);
  };
}

/** The index of the `=` that ends the path: the first one outside quotes and brackets. */
function endOfPath(text: string): number {
  let depth = 0;
  for (const { 0: found, index } of text.matchAll(/"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\\.|[{}[\]=]/gs)) {
    if (found === "{" || found === "[") depth++;
    else if (found === "}" || found === "]") depth--;
    else if (found === "=" && depth === 0) return index;
  }
  return text.length;
}

const unquote = (text: string): string => text.replace(/^(["'])(.*)\1$/s, "$2");

/** Compiles `condition=Ready`, `condition=Ready=False`, `jsonpath={.status.phase}=Running` or `jsonpath={.status.x}`. */
export function compileWait(text: string): Wait {
  const condition = /^condition=([^=\s]+)(?:=([^=\s]+))?$/i.exec(text.trim());
  if (condition?.[1]) return forCondition(condition[1], condition[2] ?? "True");

  const test = /^jsonpath=(.+)$/is.exec(text.trim())?.[1];
  if (test !== undefined) {
    const end = endOfPath(test);
    return forPath(unquote(test.slice(0, end)), end < test.length ? unquote(test.slice(end + 1)) : undefined);
  }
  throw new Error(
    `${JSON.stringify(text)} is not something to wait for. ` +
      "Write condition=Ready, condition=Ready=False, jsonpath={.status.phase}=Running or jsonpath={.status.address}.",
  );
}
