import { type Body, Graph, Resource } from "@keelson/core";
import * as v from "valibot";
import { keyedDigest } from "../../src/model/digest";
import { extensions } from "../../src/operations/extensions";
import { Planner } from "../../src/pipeline/plan/planner";
import { Resolver } from "../../src/pipeline/resolve/resolver";
import { roles } from "../../src/roles";
import { liveDriver } from "../../src/session/driver";
import { Report } from "../../src/session/report";
import { owner } from "../support";

export const digest = keyedDigest("key");

class Declared extends Resource {
  constructor(body: Body, props: any, options: object) {
    super("test:index:Thing", "thing", props, options, { body });
  }
}

/** A program of one resource with this body, as a chart or an application would declare it. */
export const declaring =
  (body: object, props: object, options: object = {}) =>
  () =>
    new Declared(body as Body, props, options);

/** Resolves a program without a cluster. `node` is the last resource that it declares. */
export async function resolved(program: () => unknown, entries: any[] = []) {
  const graph = new Graph({ stack: "default", project: "app", dryRun: true, config: () => undefined });
  graph.enter(program);
  graph.sealed = true;
  const report = new Report();
  const inventory: any = {
    entries: new Map(entries.map((entry) => [entry.key, entry])),
    facts: { installed: [] },
    digest,
    digestFor: () => digest,
  };
  const context = { name: "app", stack: "default", namespace: "shop", report, inventory };
  const whole = await graph.enter(() => new Resolver(graph, undefined, context, extensions).resolve());
  const node: any = whole.nodes.find(({ id }) => id === graph.declarations.length - 1);
  return { graph, program: whole, node, report, inventory };
}

/** A resource's key or, if it has none, why not: `pending`, an error's message, or `no key`. */
export async function keyOf(program: () => unknown): Promise<string> {
  const { node } = await resolved(program);
  return node.status === "failed"
    ? node.issues[0].message
    : node.status === "pending"
      ? "pending"
      : (node.key ?? "no key");
}

/**
 * Plans and applies the last resource of a program, for a role that needs no cluster to do so. The session has no
 * connections, so a role that asks for one fails.
 */
export async function planned(
  program: () => unknown,
  entries: any[] = [],
  { isRollback = false, ...options }: any = {},
) {
  const { graph, program: whole, node, report, inventory } = await resolved(program, entries);
  const session: any = { options, report, owner, driver: liveDriver };
  const planning = new Planner(session, inventory, whole, { command: "up", roles, isRollback });
  const action: any = await graph.enter(async () => roles(node).plan(node, planning));
  /** Resolves to the entry as the run would store it. */
  const apply = async (): Promise<any> => {
    const work: any = {
      session,
      digest,
      inputs: async () => node.inputs,
      checkpoint: async () => {},
      store: async () => ["s"],
    };
    const { entry } = await roles(node).apply!(action, work);
    return JSON.parse(JSON.stringify({ ...action.entry, ...(entry as object) }));
  };
  const planRemoval = async (entry: any): Promise<any> =>
    roles(entry).planRemoval!(entry, undefined as never, Object.assign(Object.create(planning), { staying: [] }));
  return {
    action,
    apply,
    planRemoval,
    report,
    ops: action.steps.map(({ op, note }: any) => (note ? `${op}: ${note}` : op)),
  };
}

/** Whether a role takes these fields for those of one of its entries. */
export const isEntryOf = (tag: string, fields: object): boolean => v.is(roles({ tag }).entrySchema!, fields);
