import { type Graph, type Redactor, stringifyJson } from "@keelson/core";
import type { Digest } from "../../model/digest";
import type { RecordedConfig } from "../../model/versions";

/** A longer value is recorded as its digest, unless it travels with a promotion. */
const LONGEST = { any: 200, promoted: 2_000 };

/** The config that a program has been given, as text. */
export function configTexts({ givenConfig }: Graph): Map<string, string> {
  return new Map(
    [...givenConfig].map(([key, { value }]) => [key, typeof value === "string" ? value : stringifyJson(value)]),
  );
}

/** The config that a program has been given, as a stack records it. */
export function recordConfig(
  graph: Graph,
  promote: readonly string[],
  digest: Digest,
  redactor: Redactor,
): RecordedConfig {
  const recorded = [...configTexts(graph)].map(([key, text]): [string, RecordedConfig[string]] => {
    const { secret, variable } = graph.givenConfig.get(key)!;
    const isPromoted = promote.includes(key);
    // A CI system passes its secrets in variables, and a program may read those like any other value.
    const isSecret =
      secret || graph.readAsSecret.get(key) || (variable && !isPromoted) || redactor.scrub(text) !== text;
    return [key, isSecret || text.length > LONGEST[isPromoted ? "promoted" : "any"] ? { digest: digest(text) } : text];
  });
  return Object.fromEntries(recorded.sort(([a], [b]) => (a < b ? -1 : 1)));
}
