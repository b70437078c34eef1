import { findDowngrade } from "../../../src/features/bundled-crds/versions";

const text = { type: "string" };
const crd = (properties: object, { versions = ["v1"], annotations = {} } = {}) => ({
  metadata: { annotations },
  spec: { versions: versions.map((name) => ({ name, served: true, schema: { openAPIV3Schema: { properties } } })) },
});
const from = (version: string, name = "a") => ({ name, version });
const marked = (key: string, version: string) => crd({}, { annotations: { [key]: version } });

test.each<[string, any, any, string | undefined]>([
  ["the same", [crd({ a: text })], [crd({ a: text })], undefined],
  ["a field more", [crd({})], [crd({ a: text })], undefined],
  [
    "a field less",
    [crd({ a: { items: { properties: { b: text } } } })],
    [crd({ a: { items: {} } })],
    "lacks the field a.b of v1",
  ],
  [
    "a field that is kept untyped",
    [crd({ a: { properties: { b: text } } })],
    [crd({ a: { "x-kubernetes-preserve-unknown-fields": true } })],
    undefined,
  ],
  ["a version less", [crd({}, { versions: ["v1", "v2"] })], [crd({})], "lacks the version v2"],
  ["a later chart with less", [crd({ a: text }), from("1.9.0")], [crd({}), from("1.10.0")], undefined],
  [
    "another chart with less",
    [crd({ a: text }), from("1.0.0")],
    [crd({}), from("2.0.0", "b")],
    "lacks the field a of v1",
  ],
  ["a pre-release", [crd({}), from("2.0.0")], [crd({}), from("2.0.0-rc.1")], "is from 2.0.0-rc.1, not 2.0.0"],
  [
    "an earlier operator in a later chart",
    [marked("x.io/bundle-version", "v1.2.0"), from("1.0.0")],
    [marked("x.io/bundle-version", "v1.1.0"), from("2.0.0")],
    "is from v1.1.0, not v1.2.0",
  ],
  [
    "an earlier generator",
    [marked("controller-gen.kubebuilder.io/version", "v2")],
    [marked("controller-gen.kubebuilder.io/version", "v1")],
    undefined,
  ],
])("%s", (_, [current, currentChart], [next, nextChart], verdict) => {
  expect(findDowngrade({ crd: current, chart: currentChart }, { crd: next, chart: nextChart })).toBe(verdict);
});
