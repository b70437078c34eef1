import { UNKNOWN } from "@keelson/core";
import { dropEntry } from "../../src/model/actions";
import { lossGuards } from "../../src/features/guards";
import { WriteChecks } from "../../src/pipeline/check/write-checks";
import { checkMassDeletion, checkMaxDeletes } from "../../src/features/guards/deletion-limits";
import { checkUnfinished } from "../../src/features/unfinished-programs";
import { deletion, entry, node, object, ownedBy, owner, plan, replacement, update } from "../support";

/** What the checks are told of a cluster that holds these objects. */
function seeing(objects: any[], options: object = {}): any {
  const read = async ({ kind, name }: any) => objects.find((one) => one.kind === kind && one.metadata.name === name);
  const reader = {
    id: "home",
    read,
    list: async ({ resource, namespace }: any) =>
      objects.filter((one) => one.kind === resource.kind && (!namespace || one.metadata.namespace === namespace)),
    resources: async () => ({
      resources: ["ConfigMap", "ServiceAccount"].map((kind) => ({
        apiVersion: "v1",
        kind,
        namespaced: true,
        verbs: ["list", "delete"],
      })),
      unreachable: [],
    }),
  };
  return {
    owner,
    options,
    reader: () => reader,
    readOwn: async (identity: any) => read(identity).then((live) => live && { live, reader }),
  };
}

const namespace = object("Namespace/shop");
const settings = owner.label(object("ConfigMap/shop/settings"));
const claim = object("PersistentVolumeClaim/shop/data-db-1");
const widget = object("Widget/shop/widget");
const child = object("ConfigMap/shop/child", ownedBy(widget));
const pod = object("Pod/shop/pod", {
  spec: { nodeName: "n", volumes: [{ persistentVolumeClaim: { claimName: "data-db-1" } }] },
});
const set = (replicas: unknown, whenScaled = "Delete") =>
  object("StatefulSet/shop/db", {
    spec: {
      replicas,
      persistentVolumeClaimRetentionPolicy: { whenScaled },
      volumeClaimTemplates: [{ metadata: { name: "data" } }],
    },
  });
const loss = { allowDataLoss: true };

test.each<[string, object, any[], string[], object?]>([
  ["an ordinary deletion", { removals: [deletion(settings)] }, [], []],
  ["a protected object", { removals: [deletion(settings, { protect: true })] }, [], ["protected"], loss],
  [
    "a protected object that is gone",
    { removals: [dropEntry(entry(settings, { deletion: { protect: true } }))] },
    [],
    [],
  ],
  ["a claim", { removals: [deletion(claim)] }, [], ["data-loss"]],
  ["a claim, by leave", { removals: [deletion(claim)] }, [], [], loss],
  ["a claim, in a destroy", { command: "destroy", removals: [deletion(claim)] }, [], []],
  [
    "a claim's owner",
    { removals: [deletion(widget)] },
    [object("PersistentVolumeClaim/shop/x", ownedBy(widget))],
    ["data-loss"],
  ],
  [
    "a claim's owner that orphans it",
    { removals: [deletion(widget, { propagationPolicy: "Orphan" })] },
    [object("PersistentVolumeClaim/shop/x", ownedBy(widget))],
    [],
  ],
  ["a mounted claim's replacement", { actions: [replacement(claim)] }, [pod], ["in-use"], loss],
  ["an idle claim's replacement", { actions: [replacement(claim)] }, [], [], loss],
  [
    "a namespace with its own objects",
    { removals: [deletion(namespace), deletion(settings)] },
    [settings, object("ServiceAccount/shop/default")],
    [],
  ],
  [
    "a namespace with a foreign object",
    { removals: [deletion(namespace)] },
    [object("ConfigMap/shop/theirs")],
    ["data-loss"],
  ],
  [
    "a namespace with a declared object",
    { actions: [update(settings)], removals: [deletion(namespace)] },
    [settings],
    ["cascade"],
    loss,
  ],
  [
    "a namespace with a pending object",
    { untouched: [{ identity: entry(settings), uid: "settings" }], removals: [deletion(namespace)] },
    [settings],
    ["cascade"],
  ],
  ["the owner of a declared object", { actions: [update(child)], removals: [deletion(widget)] }, [], ["cascade"]],
  [
    "an owner that the plan frees it from",
    { actions: [update(child, object("ConfigMap/shop/child"))], removals: [deletion(widget)] },
    [],
    [],
  ],
  ["a scale-down that deletes claims", { actions: [update(set(2), set(1))] }, [claim], ["data-loss"]],
  ["a scale-down that keeps them", { actions: [update(set(2), set(1, "Retain"))] }, [claim], []],
  ["a scale-up", { actions: [update(set(2), set(3))] }, [claim], []],
])("%s", async (_, parts, objects, codes, options = {}) => {
  expect((await lossGuards.check(plan(parts), seeing(objects, options))).map(({ code }) => code)).toEqual(codes);
});

describe("just before a write", () => {
  test("replicas that were unknown in the plan are checked", async () => {
    const [planned, context] = [plan({ actions: [update(set(2), set(UNKNOWN))] }), seeing([claim])];
    expect(await lossGuards.check(planned, context)).toEqual([]);
    const checks = new WriteChecks([lossGuards], planned, context, () => context);
    await expect(checks.beforeUpdate(node(0, set(2)), set(2), () => set(1))).rejects.toThrow("data-db-1");
    await expect(checks.beforeUpdate(node(0, set(2)), set(2), () => set(2))).resolves.toBeUndefined();
  });

  test("a namespace that has gained an object is not deleted", async () => {
    const removal = deletion(namespace);
    const checks = new WriteChecks([lossGuards], plan({ removals: [removal] }), seeing([]), () =>
      seeing([object("ConfigMap/shop/late")]),
    );
    await expect(checks.beforeDelete(removal.deletes)).rejects.toThrow(
      /gained these since the plan:\n {2}ConfigMap shop\/late/,
    );
  });

  test("an owner is not deleted if the unknown one that was to take its place is itself", async () => {
    const removal = deletion(widget);
    const after = object("ConfigMap/shop/child", { metadata: { ownerReferences: [{ uid: UNKNOWN }] } });
    const checks = new WriteChecks(
      [lossGuards],
      plan({ actions: [update(child, after)], removals: [removal] }),
      seeing([]),
      () => seeing([child]),
    );
    await expect(checks.beforeDelete(removal.deletes)).rejects.toThrow("ConfigMap shop/child (still declared)");
  });
});

describe("limits on deletion", () => {
  const removals = (count: number) =>
    Array.from({ length: count }, (_, index) => deletion(object(`ConfigMap/shop/c${index}`)));

  test.each([
    [2, 0, 2, 0],
    [3, 0, 2, 1],
    [1, 2, 2, 1],
    [1, 0, 0, 1],
  ])("%i deletions after %i in earlier stages, against a limit of %i", (now, earlier, limit, errors) => {
    const before = removals(earlier).flatMap(({ steps }) => steps);
    expect(checkMaxDeletes(plan({ removals: removals(now) }), before, limit)).toHaveLength(errors);
  });

  test.each<[object, string | undefined]>([
    [{ removals: removals(1) }, "THE PROGRAM DECLARES NO OBJECTS"],
    [{ removals: removals(1), pending: [{}] }, undefined],
    [{ removals: removals(4), actions: [update(settings)] }, undefined],
    [{ removals: removals(5), actions: [update(settings)] }, "MOST OF THE STACK HAS LEFT THE PROGRAM"],
    [{ removals: removals(5), command: "destroy" }, undefined],
  ])("a mass deletion, case %#", (parts, start) => {
    const check = (session) => checkMassDeletion(plan(parts), [], { options: {}, ...session })[0];
    expect(check({})?.message.split(/[,:]/)[0]).toBe(start);
    expect([{}, { mayAsk: true }, { options: { maxDeletes: 9 } }].map((one) => check(one)?.severity)).toEqual(
      start ? ["error", "warning", undefined] : [undefined, undefined, undefined],
    );
  });

  test("a program that is still busy may go on only if nothing is pruned", () => {
    expect([0, 1].map((count) => checkUnfinished(plan({ removals: removals(count) }), "Busy.").severity)).toEqual([
      "warning",
      "error",
    ]);
  });
});
