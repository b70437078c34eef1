import { type Input, KeelsonError, log, output } from "../index";
import type { Parts } from "./parts";

/** Changes a value at once, or an Output or a promise when its value is known. */
export function mapInput(value: unknown, change: (known: unknown) => Input<string>): Input<string> {
  return typeof value === "object"
    ? (output(value).apply(change, { declares: false }) as Input<string>)
    : change(value);
}

/** A container gets only text, and another stack's output or an untyped program may give a number or a boolean. */
export function asText(value: unknown): string {
  if (typeof value !== "object" || value === null) return String(value ?? "");
  throw new KeelsonError("A variable, a file or an argument must be text, not an object. Use jsonStringify.");
}

/** Spells a text so that the kubelet, which replaces `$(NAME)` by a variable and `$$` by `$`, hands it on unchanged. */
export function unexpanded(text: string, { args: { env = {} }, component }: Parts): string {
  for (const name of Object.keys(env).filter((one) => text.includes(`$(${one})`)))
    void log.warn(`$(${name}) reaches the container as that text. For its value, use overrides.container.`, component);
  return text.replace(/\$+\(|\${2,}/g, (run) => run.replaceAll("$", () => "$$"));
}

/** Escapes a container's `command` or `args` in the same way. An item that is undefined is left out. */
export function literalList(
  list: Input<Input<string>[]> | undefined,
  parts: Parts,
): Input<Input<string>[]> | undefined {
  const spell = (item: unknown): string => (item === undefined ? undefined! : unexpanded(asText(item), parts));
  if (Array.isArray(list)) return list.map((item) => mapInput(item, spell));
  if (typeof list === "string") throw new KeelsonError(`${parts.name}: command and args must be lists.`);
  return list && output(list).apply((items) => items?.map(spell), { declares: false });
}
