import { Resource, hasType, type CustomResourceOptions, type Fields, type Input } from "@keelson/core";
import { Arguments } from "./arguments";

/** A label's or an annotation's value, which is turned into a string. */
type Value = Input<string | number | boolean>;

/** Sets a key, removes a key, or removes every key under `prefix/`. */
export type NodeLabelArgs = { node: Input<string> } & (
  | { key: Input<string>; value: Value; prefix?: never; absent?: false }
  | { key: Input<string>; value?: never; prefix?: never; absent: true }
  | { key?: never; value?: never; prefix: Input<string>; absent: true }
);

/** Sets a key, removes a key, or removes every key under `prefix/`. */
export type NodeAnnotationArgs = NodeLabelArgs;

const effects = ["NoSchedule", "PreferNoSchedule", "NoExecute"] as const;
type Effect = Input<(typeof effects)[number]>;

/** A taint is identified by its key and effect. With `absent` and no effect, every taint with the key goes. */
export type NodeTaintArgs = { node: Input<string>; key: Input<string> } & (
  { effect: Effect; value?: Value; absent?: false } | { effect?: Effect; value?: never; absent: true }
);

/** The arguments of NodeCordon. */
export interface NodeCordonArgs {
  node: Input<string>;
  /** @default true */
  cordoned?: Input<boolean>;
}

const nodeStateToken = (className: string): string => `keelson:node:${className}`;
const internals = { body: { role: "node-state" } } as const;

function isAbsent(args: Arguments): boolean {
  const { absent = false } = args.values;
  if (typeof absent !== "boolean") args.refuse("absent must be a plain true or false.");
  if (absent && args.has("value")) args.refuse("value has no meaning beside absent: true. Leave one of them out.");
  return absent;
}

function checkedKey(args: Arguments): Fields {
  args.allow("node", "key", "value", "prefix", "absent").require("node");
  const absent = isAbsent(args);
  if (args.has("prefix")) {
    if (!absent || args.has("key")) args.refuse("prefix removes keys: give it with absent: true, and without key.");
    return args.require("prefix").values;
  }
  if (!absent && !args.has("value")) args.refuse("value is required. To remove the key, say absent: true.");
  return args.require("key").values;
}

function checkedTaint(args: Arguments): Fields {
  args.allow("node", "key", "effect", "value", "absent").require("node", "key");
  if (!isAbsent(args)) args.require("effect");
  const { effect } = args.values;
  if (typeof effect === "string" && !effects.some((known) => known === effect)) {
    args.refuse(`effect must be one of: ${effects.join(", ")}.`);
  }
  return args.values;
}

/** One label on a Node. Removing the resource restores what was there before it. */
export class NodeLabel extends Resource {
  constructor(name: string, args: NodeLabelArgs, opts?: CustomResourceOptions) {
    const state = checkedKey(new Arguments(`NodeLabel ${name}`, args));
    super(nodeStateToken("NodeLabel"), name, { ...state, aspect: "label" }, opts, internals);
  }

  static override isInstance(value: unknown): value is NodeLabel {
    return hasType(value, nodeStateToken("NodeLabel"));
  }
}

/** One annotation on a Node. Removing the resource restores what was there before it. */
export class NodeAnnotation extends Resource {
  constructor(name: string, args: NodeAnnotationArgs, opts?: CustomResourceOptions) {
    const state = checkedKey(new Arguments(`NodeAnnotation ${name}`, args));
    super(nodeStateToken("NodeAnnotation"), name, { ...state, aspect: "annotation" }, opts, internals);
  }

  static override isInstance(value: unknown): value is NodeAnnotation {
    return hasType(value, nodeStateToken("NodeAnnotation"));
  }
}

/** One taint on a Node. Removing the resource restores what was there before it. */
export class NodeTaint extends Resource {
  constructor(name: string, args: NodeTaintArgs, opts?: CustomResourceOptions) {
    const state = checkedTaint(new Arguments(`NodeTaint ${name}`, args));
    super(nodeStateToken("NodeTaint"), name, { ...state, aspect: "taint" }, opts, internals);
  }

  static override isInstance(value: unknown): value is NodeTaint {
    return hasType(value, nodeStateToken("NodeTaint"));
  }
}

/** Keeps new pods off a Node. Removing the resource restores what was there before it. */
export class NodeCordon extends Resource {
  constructor(name: string, args: NodeCordonArgs, opts?: CustomResourceOptions) {
    const checked = new Arguments(`NodeCordon ${name}`, args).allow("node", "cordoned").require("node");
    const { node, cordoned = true } = checked.values;
    if (typeof cordoned === "string" || typeof cordoned === "number") checked.refuse("cordoned must be true or false.");
    super(nodeStateToken("NodeCordon"), name, { node, cordoned, aspect: "cordon" }, opts, internals);
  }

  static override isInstance(value: unknown): value is NodeCordon {
    return hasType(value, nodeStateToken("NodeCordon"));
  }
}
