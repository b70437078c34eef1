import * as k8s from "keelson";
import * as pulumi from "keelson";

const text = pulumi.output("a");
const count = pulumi.output(Promise.resolve(2));
const maybe: pulumi.Output<string | undefined> = text;
const anything: pulumi.Output<any> = pulumi.jsonParse('{"a":"b"}');

export const tuple: pulumi.Output<string> = pulumi.all([text, count, true]).apply(([a, n, b]) => a.repeat(n) + b);
export const named = pulumi.all<string, number>([text, count]).apply(([a, n]) => a.repeat(n));
export const list: pulumi.Output<string[]> = pulumi.all(["x", "y"].map((word) => pulumi.concat(word, text)));
export const single: pulumi.Output<string> = pulumi.all([text]).apply(([a]) => a);
export const record = pulumi.all({ a: text, b: "b" }).apply((values) => ["a", "b"].map((key) => values[key]).join(""));
export const optional = pulumi
  .all([maybe, undefined as pulumi.Input<number> | undefined])
  .apply(([a, n]) => a ?? n?.toFixed());
export const pair = pulumi.output<[pulumi.Output<string>, number]>([text, 2]).apply(([a, n]) => a.repeat(n));
export const nested: pulumi.Output<number> = pulumi.output({ deep: [{ count }] }).deep[0].count;
export const later: pulumi.Output<string> = text.apply(async (a) => a + "!");
export const flattened: pulumi.Output<string> = count.apply((n) => pulumi.interpolate`${text}${n}`);
export const either = text.apply((a) => (a ? pulumi.output(a) : pulumi.output("none")));
export const held = text.apply(() => ({ count })).apply((inner) => inner.count.apply((n) => n + 1));
export const gathered = text.apply(() => [text, text]).apply((outputs) => pulumi.all(outputs));
export const fromAny: pulumi.Input<string> = anything.apply((value) => value.a);
export const asString = anything as pulumi.Output<string>;
export const narrowed: pulumi.Input<{ a: string }> = anything;
export const widened: pulumi.Output<{ a: string; b?: number }> = pulumi.output({ a: text });
export const literal: pulumi.Output<string> = pulumi.output("TCP" as const);
export const json = pulumi.jsonStringify({ text, count }, undefined, 0);
export const hidden: pulumi.Output<string> = pulumi.unsecret(pulumi.secret(text));
export const created = pulumi.Output.create(1);
export const byKey = pulumi.iterable.toObject(["p", "q"], (word) => [word, count]);
export const recovered = pulumi.recover(
  text.apply((a): string => JSON.parse(a)),
  () => "fallback",
);

interface Settings {
  host: string;
  port?: number;
  tls?: { name: string };
  extra: any;
}
const settings: pulumi.Output<Settings> = pulumi.output<Settings>({ host: "db", extra: 1 });
export const port: pulumi.Input<number | undefined> | undefined = settings.port;
export const tlsName = settings.tls?.apply((tls) => tls?.name);
export const extra: pulumi.Output<any> = settings.extra;

function withDefault<T>(value: pulumi.Input<T> | undefined, fallback: T): pulumi.Output<T> {
  return pulumi.output(value).apply((given) => (given ?? fallback) as T);
}
function both<T>(first: pulumi.Input<T>, second: pulumi.Input<string>): pulumi.Output<[pulumi.Unwrap<T>, string]> {
  return pulumi.all([first, second]);
}
function promiseOf<T>(output: pulumi.Output<T>): Promise<T> {
  return new Promise((resolve) => output.apply(resolve));
}
function describe(value: pulumi.Input<string>): pulumi.Output<string> {
  return pulumi.Output.isInstance<string>(value) ? value : pulumi.output(value);
}
void promiseOf(text);
export const generic = [withDefault(undefined, 3), both(1, "b"), describe("d")];

const [deferred, resolve] = pulumi.deferredOutput<string>();
const flags = new k8s.core.v1.ConfigMap("flags", {
  metadata: { namespace: maybe, annotations: { any: anything.apply((value) => value.a), deferred } },
  data: pulumi.all({ text, later }),
});
resolve(text);
export const flag: pulumi.Output<string> = flags.data["text"];
export const metadata: pulumi.Output<k8s.types.output.meta.v1.ObjectMeta> = flags.metadata;
