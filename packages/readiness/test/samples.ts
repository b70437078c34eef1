import { type Facts, judgeReadiness } from "../src";

/** Conditions from words such as `Ready=False/Creating@1`. */
export const conditions = (text: string) => ({
  conditions: text.split(" ").map((word) => {
    const [, type, status, reason, generation] = /^(.+?)=(\w+)(?:\/(\w+))?(?:@(\d+))?$/.exec(word)!;
    return { type, status, reason, ...(generation && { observedGeneration: Number(generation) }) };
  }),
});

export function sample(type: string, spec: object, status?: object | string, metadata = {}) {
  const [group, kind] = type.split("/");
  return {
    apiVersion: `${group}/v1`,
    kind,
    metadata: { name: "x", namespace: "shop", generation: 2, ...metadata },
    spec,
    status: typeof status === "string" ? conditions(status) : status,
  };
}

/** A verdict as one line. `brief` is a wait that ends by itself, and `failing` one for an error. */
export function verdict(object: ReturnType<typeof sample>, facts: Facts = { hints: { reported: "perhaps" } }) {
  const found = judgeReadiness(object, facts);
  if (found.state === "ready") return `ready: ${found.note ?? found.basis ?? ""}`;
  const state = found.state === "failed" ? "failed" : found.otherwise ? "brief" : found.failing ? "failing" : "waiting";
  return `${state}: ${found.message}`;
}

export const startingWith = (text: string) => expect.stringMatching(new RegExp(`^${text.replace(/[.?]/g, "\\$&")}`));
