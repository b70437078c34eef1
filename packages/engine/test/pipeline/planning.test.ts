import { roles } from "../../src/roles";
import { removalOrder } from "../../src/pipeline/apply/removal-order";
import { DiagnosticError } from "../../src/model/errors";
import { NotYet } from "../../src/model/nodes";
import { findHeldEntries, findPendingNodes } from "../../src/pipeline/plan/pending";
import { Targeting } from "../../src/pipeline/plan/targeting";
import { Program } from "../../src/pipeline/resolve/program";
import { deletion, entry, node, object, urn } from "../support";

const on = (id: number) => [{ id, until: "exists" as const }];
const web = node(0, object("Service/shop/web"));
const pendingNode = (fields: object): any => ({
  id: 1,
  status: "pending",
  aliases: [],
  needs: on(0),
  waitsFor: on(0),
  ...fields,
});
const chart = pendingNode({ urn: urn("chart", "Chart"), title: "chart", body: { role: "deferred" } });
const fromChart = { urn: urn("a", "Chart$T"), component: ["chart"] };

describe("what is pending", () => {
  const lacking = (code: string) => new DiagnosticError(code, "");

  test.each<[string, any, unknown, boolean]>([
    ["an object that needs a pending chart", node(2, object("ConfigMap/shop/c"), { needs: on(1) }), undefined, true],
    ["one that doesn't", node(2, object("ConfigMap/shop/c")), undefined, false],
    ["one whose namespace the chart may bring", node(2, object("ConfigMap/new/c")), lacking("no-namespace"), true],
    ["one whose CRD the chart may bring", node(2, object("Widget/shop/w")), lacking("not-served"), true],
    ["a built-in kind that isn't served", node(2, object("Deployment/shop/d")), lacking("not-served"), false],
    ["one that is invalid", node(2, object("ConfigMap/shop/c")), lacking("invalid"), false],
  ])("%s", (_, other, obstacle, expected) => {
    const obstacles = new Map<number, unknown>([
      [1, new NotYet(on(0))],
      [2, obstacle],
    ]);
    expect(findPendingNodes(new Program([web, chart, other]), obstacles, [], () => true).has(2)).toBe(expected);
  });

  test("an object doesn't wait for a chart that waits for it", () => {
    const obstacles = new Map<number, unknown>([
      [0, lacking("no-namespace")],
      [1, new NotYet(on(0))],
    ]);
    expect([...findPendingNodes(new Program([web, chart]), obstacles, [], () => true).keys()]).toEqual([1]);
  });
});

describe("which entries are held back from pruning", () => {
  const callback = { urn: urn("apply-1"), title: "", reads: [0], waitsFor: on(0) };
  const renamed = pendingNode({ urn: urn("new"), aliases: [urn("a")], body: web.body });
  const a = object("ConfigMap/shop/a");

  test.each<[string, any, any[], any[], string[]]>([
    ["a pending chart's", chart, [], [entry(a, fromChart)], ["a"]],
    [
      "that of a chart which may have been renamed to it",
      chart,
      [],
      [entry(a, { ...fromChart, component: ["old"] })],
      ["a"],
    ],
    ["not one from outside any chart", chart, [], [entry(a)], []],
    ["a pending resource's, by its alias", renamed, [], [entry(a)], ["a"]],
    [
      "the namespace of one that is held",
      chart,
      [],
      [entry(a, fromChart), entry(object("Namespace/shop")), entry(object("Namespace/other"))],
      ["a", "shop"],
    ],
    ["a waiting callback's", undefined, [callback], [entry(a, { callbackReads: [web.urn] })], ["a"]],
    [
      "that of a callback whose input may have been renamed",
      undefined,
      [callback],
      [entry(a, { callbackReads: [urn("db")] })],
      ["a"],
    ],
    [
      "not that of another callback, which has run",
      { ...node(3, object("ConfigMap/shop/b")), callback: { reads: [urn("db")] } },
      [callback],
      [entry(a, { callbackReads: [urn("db")] })],
      [],
    ],
    ["not that of a callback that has run", undefined, [], [entry(a, { callbackReads: [web.urn] })], []],
  ])("%s", (_, pending, callbacks, entries, expected) => {
    const held = findHeldEntries(
      entries,
      new Program(pending ? [web, pending] : [web]),
      { nodes: new Map(), callbacks },
      () => true,
    );
    expect([...held.keys()].map(({ name }) => name)).toEqual(expected);
  });
});

describe("a target", () => {
  const app = node(2, object("Deployment/shop/app"), { needs: on(0) });
  const program = new Program([web, chart, app]);
  const deployed = entry(web.inputs.value, { declared: "digest" });

  test.each<[string, string, any[], string[]]>([
    ["takes along what it needs that isn't deployed", "Deployment/app", [], ["web", "app"]],
    ["leaves out what is", "deployment/shop/app", [deployed], ["app"]],
    [
      "that a pending chart deployed takes along the chart",
      "ConfigMap/a",
      [entry(object("ConfigMap/shop/a"), fromChart)],
      ["web", "chart"],
    ],
    ["that names nothing selects nothing", "Deployment/typo", [], []],
  ])("%s", (_, target, entries, expected) => {
    const targeting = new Targeting(
      { targets: [target] },
      program,
      new Map(entries.map((one) => [one.key, one])),
      roles,
    );
    expect(program.nodes.filter((one) => targeting.includes(one)).map(({ title }) => title)).toEqual(expected);
    expect(targeting.unmatched).toHaveLength(expected.length > 0 ? 0 : 1);
  });
});

test("a namespace is removed after its contents, and an object with an operator's finalizer before all else", () => {
  const [namespace, plain, finalized] = [
    object("Namespace/shop"),
    object("ConfigMap/shop/a"),
    object("Widget/shop/w", { metadata: { finalizers: ["example.com/x"] } }),
  ].map((one) => deletion(one));
  const { waitsFor, first } = removalOrder([namespace, plain, finalized]);
  expect([[...waitsFor(namespace)], [...waitsFor(plain)], [...first]]).toEqual([[plain, finalized], [], [finalized]]);
});
