import type { ApiError, KubeObject } from "@keelson/cluster";
import type { Path } from "@keelson/core";
import { answered } from "./answers";
import { pathIn } from "./server-paths";

/** A message without the values that the server quotes, which may be a whole pod template or a Secret's value. */
export function withoutEchoes(message: string): string {
  return message
    .replace(/\n[^]*/, "")
    .replace(/, got &?(value\.)?\w*\{.*/, "")
    .replace(
      /Invalid value: (?:[\w.[\]*]*[{[].*[}\]]|"[^"]{120,}"|"?null"?|"(?:object|array|string|integer|number|boolean)"): /,
      "",
    );
}

/** A declared field that another manager holds with another value. */
export interface Conflict {
  manager: string;
  subresource: string | undefined;
  field: string;
  /** The field's path in the manifest. */
  path: Path | undefined;
}

export function conflictsIn(error: unknown, body: KubeObject): Conflict[] {
  if (!answered(error, 409)) return [];
  return error.causes
    .filter(({ reason }) => reason === "FieldManagerConflict")
    .map(({ field = "", message }) => ({
      manager: /conflict with "((?:[^"\\]|\\.)*)"/.exec(message)?.[1] ?? "another manager",
      subresource: /with subresource "([^"]*)"/.exec(message)?.[1],
      field,
      path: pathIn(body, field),
    }));
}

/** The faults that a schema error lists, each without the value that it quotes. */
export function schemaFaultsIn({ message }: ApiError): string[] {
  const lines = message.replace(/^failed to create typed patch object \(.*?\): (errors:\s*)?/, "").split("\n");
  return lines.map((line) => withoutEchoes(line.trim().replace(/^\./, "")));
}

/** The fields, without list indexes, in which the server refuses a null, or any value since it knows no such field. */
export function refusedNullsIn(error: unknown): string[] {
  if (answered(error, 500))
    return [...error.message.matchAll(/(?:^|\s)\.(\S+): field not declared in schema/g)].map(([, field = ""]) =>
      field.replace(/\[[^\]]*\]/g, ""),
    );
  return (answered(error, 422) ? error.causes : [])
    .filter(({ message }) => /must be of type [\w,]+: "null"$/.test(message))
    .map(({ field = "" }) => field.replace(/\[\d+\]/g, ""));
}

/** The amounts that a full quota states, each by resource. Returns undefined for any other refusal. */
export function quotaAmountsIn(
  message: string,
): Record<"requested" | "used" | "limited", Map<string, string>> | undefined {
  const [, requested, used = "", limited = ""] =
    /exceeded quota: .*requested: (.*), used: (.*), limited: (.*)/.exec(message) ?? [];
  const byResource = (list: string): Map<string, string> =>
    new Map(list.split(",").map((pair) => pair.split("=") as [string, string]));
  return requested === undefined
    ? undefined
    : { requested: byResource(requested), used: byResource(used), limited: byResource(limited) };
}

export interface PortRange {
  first: number;
  last: number;
}

/** The cluster's range of node ports, which the refusal of a port outside it states. */
export function nodePortRangeIn({ message }: ApiError): PortRange | undefined {
  const [, first, last] = /range of valid ports is (\d+)-(\d+)/.exec(message) ?? [];
  return first === undefined ? undefined : { first: Number(first), last: Number(last) };
}
