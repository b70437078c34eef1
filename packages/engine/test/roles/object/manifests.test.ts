import { UNKNOWN, getPath } from "@keelson/core";
import fc from "fast-check";
import { applyPatch } from "fast-json-patch";
import { pathsWhere, withValue } from "../../../src/manifests/edits";
import { holds, ownedPart, setCovering, toFieldSet, union, withoutPath } from "../../../src/manifests/field-sets";
import { managedFieldsAfter } from "../../../src/roles/object/fields/handover";
import { parseQuantity } from "../../../src/manifests/quantities";
import { fitsOnceFreed } from "../../../src/refusals/quota";
import { pathIn } from "../../../src/refusals/server-paths";
import { withKnownValues, withUnknowns } from "../../../src/roles/object/fields/unknowns";
import { diffObjects } from "../../../src/manifests/diff";
import { Report } from "../../../src/session/report";

const check = (property: fc.IProperty<any>) => fc.assert(property, { seed: 20, numRuns: 300 });
const key = fc.constantFrom("a", "b", "name", "a.b/c", "~0", "constructor", "toString", "__proto__", "");
const leaf = fc.oneof(fc.constantFrom("x", "y", "", "\u00000", null, true, false), fc.integer({ min: 0, max: 2 }));
const json = (leaves: fc.Arbitrary<unknown> = leaf, keys: fc.Arbitrary<string> = key) =>
  fc.letrec((tie) => ({
    value: fc.oneof({ maxDepth: 3 }, leaves, fc.array(tie("value"), { maxLength: 3 }), tie("record")),
    record: fc.array(fc.tuple(keys, tie("value")), { maxLength: 3 }).map((entries) => Object.fromEntries(entries)),
  })).record;
const objectWith = (spec: unknown): any => ({ apiVersion: "v1", kind: "Thing", metadata: { name: "t" }, spec });
const shown = { showSecrets: false };

describe("a diff", () => {
  test("has a patch that turns the live object into the planned one, and changes exactly when it has a patch", () => {
    // The library that applies the patch refuses these two names.
    const harmless = key.filter((name) => !["__proto__", "constructor"].includes(name));
    check(
      fc.property(json(leaf, harmless), json(leaf, harmless), (before, after) => {
        const { patch, changes = [] } = diffObjects(objectWith(before), objectWith(after), [], shown);
        expect(applyPatch(objectWith(before), patch as any, false, false).newDocument).toEqual(objectWith(after));
        expect(changes.length > 0).toBe(patch.length > 0);
      }),
    );
  });

  test("misses no change, whatever a key is called", () => {
    check(
      fc.property(json(), key, (spec: any, name) => {
        const changed = objectWith(withValue(spec, [name], "new"));
        for (const [a, b] of [
          [objectWith(spec), changed],
          [changed, objectWith(spec)],
        ])
          expect(diffObjects(a, b, [], shown).patch).toHaveLength(1);
      }),
    );
  });

  test("shows that a secret changes, and never its value", () => {
    const secrets = json(fc.constantFrom("s3cret-1", "s3cret-2", 31337));
    check(
      fc.property(secrets, secrets, json(), (before, after, plain) => {
        const [a, b] = [before, after].map((hidden) => objectWith({ hidden, plain }));
        const difference = diffObjects(a, b, [["spec", "hidden"]], shown);
        expect(JSON.stringify(difference)).not.toMatch(/s3cret|31337/);
        expect(difference.patch.length).toBe(diffObjects(a, b, [], shown).patch.length);
      }),
    );
  });
});

test("text is rid of a secret in each of its spellings", () => {
  const secret = fc.string({ unit: "grapheme-ascii", minLength: 4 }).map((text) => `Zq${text}qZ`);
  check(
    fc.property(secret, fc.lorem(), (value, words) => {
      const report = new Report();
      report.redactor.add(value);
      for (const spelling of [value, btoa(value), JSON.stringify(value).slice(1, -1), encodeURIComponent(value)])
        expect(report.clean(`${words} "${spelling}"`)).toBe(`${words} "[secret]"`);
    }),
  );
});

describe("field sets", () => {
  const path = fc.array(fc.constantFrom("a", "b", "c"), { minLength: 3, maxLength: 3 });
  const setFrom = (paths: string[][]) => union(paths.map((one) => toFieldSet(one)));

  test("a union holds what its parts hold, in any order, and loses just the path that is taken out", () => {
    check(
      fc.property(fc.array(path, { minLength: 1 }), path, path, (paths, removed, asked) => {
        const set = setFrom(paths);
        const listed = paths.some((one) => one.join() === asked.join());
        expect(setFrom(paths.toReversed())).toEqual(set);
        expect(holds(set, {}, asked) === "itself").toBe(listed);
        expect(holds(withoutPath(set, removed), {}, asked) === "itself").toBe(
          listed && asked.join() !== removed.join(),
        );
      }),
    );
  });

  test("the owned part changes with each owned value, and with nothing that others add", () => {
    check(
      fc.property(json(), (spec: any) => {
        const set = setCovering(spec);
        expect(ownedPart({ ...spec, theirs: 1 }, set)).toEqual(ownedPart(spec, set));
        for (const at of pathsWhere(spec, () => true))
          expect(ownedPart(withValue(spec, at, "drift"), set)).not.toEqual(ownedPart(spec, set));
      }),
    );
  });

  test("a handover moves a predecessor's fields to us, leaves the rest, and is then done", () => {
    check(
      fc.property(fc.array(path, { minLength: 1 }), fc.array(path, { minLength: 1 }), (old, theirs) => {
        const entry = (manager: string, paths: string[][]) => ({
          manager,
          operation: "Update",
          fieldsV1: setFrom(paths),
        });
        const live = (managedFields: unknown) =>
          withValue(objectWith({}), ["metadata", "managedFields"], managedFields);
        const handover = { from: (manager: string) => manager === "old" };
        const after = managedFieldsAfter(live([entry("old", old), entry("other", theirs)]), "us", handover);
        expect(after).toMatchObject([{ manager: "us", fieldsV1: setFrom(old) }, entry("other", theirs)]);
        expect(managedFieldsAfter(live(after), "us", handover)).toBeUndefined();
      }),
    );
  });
});

test("unknown values are kept from the server, and come back where they were", () => {
  const value = fc.constantFrom<unknown>("x", "y", UNKNOWN);
  const env = fc.uniqueArray(fc.record({ name: fc.constantFrom("A", "B", "C"), value }), {
    selector: ({ name }) => name,
  });
  const spec = fc.record({ env, args: fc.array(value), data: fc.dictionary(fc.constantFrom("a", "b"), value) });
  const known = (one: unknown) =>
    pathsWhere(one, (found) => found === UNKNOWN).reduce((rest, at) => withValue(rest, at, "z"), one);
  check(
    fc.property(spec, spec, (declared, live) => {
      const sent = withKnownValues(objectWith(declared), objectWith(known(live)));
      expect(pathsWhere(sent, (found) => found === UNKNOWN)).toEqual([]);
      expect(withUnknowns(sent, objectWith(declared))).toEqual(objectWith(declared));
    }),
  );
});

test("the server's spelling of a field is followed through keys that hold dots", () => {
  const object = { data: { a: "1", "a.b": "2" }, ports: [{ port: 53 }, { port: 80, name: "http" }] };
  expect(getPath(object, pathIn(object, ".data.a.b")!)).toBe("2");
  expect(pathIn(object, '.ports[port=80,protocol="TCP"].name')).toEqual(["ports", 1, "name"]);
});

test.each([
  ["1000m", 1],
  ["1024Mi", "1Gi"],
  ["300m", 0.3],
  ["1e3", "1k"],
])("the quantity %s equals %s", (a, b) => {
  expect(parseQuantity(a)).toBeDefined();
  expect(parseQuantity(a)).toBe(parseQuantity(b));
});

test.each([
  ["Secret", {}, "secrets", "1", "3", "3", true],
  ["Secret", {}, "secrets", "1", "4", "3", false],
  ["Service", { type: "ClusterIP" }, "services.loadbalancers", "1", "1", "1", false],
  ["Service", { type: "LoadBalancer" }, "services.loadbalancers", "1", "1", "1", true],
  [
    "PersistentVolumeClaim",
    { resources: { requests: { storage: "1Gi" } } },
    "requests.storage",
    "2Gi",
    "4Gi",
    "5Gi",
    true,
  ],
  [
    "PersistentVolumeClaim",
    { resources: { requests: { storage: "1Gi" } } },
    "requests.storage",
    "3Gi",
    "4Gi",
    "5Gi",
    false,
  ],
  [
    "PersistentVolumeClaim",
    { storageClassName: "slow" },
    "fast.storageclass.storage.k8s.io/persistentvolumeclaims",
    "1",
    "1",
    "1",
    false,
  ],
])(
  "a %s with %j frees enough %s for %s, with %s of %s used: %s",
  (kind, spec, name, requested, used, limited, fits) => {
    const message = `exceeded quota: q, requested: ${name}=${requested}, used: ${name}=${used}, limited: ${name}=${limited}`;
    expect(fitsOnceFreed(message, { ...objectWith(spec), kind })).toBe(fits);
  },
);
