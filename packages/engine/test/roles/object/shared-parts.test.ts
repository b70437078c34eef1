import fc from "fast-check";
import { compactAnswer } from "../../../src/roles/object/fields/compact";
import { buildManifest, editMark } from "../../../src/manifests/manifest";

test("a manifest that shares its parts with the arguments is the one that a copy gives, and leaves them as they were", () => {
  const identity = { cluster: "home", apiVersion: "example.com/v1", kind: "Thing", name: "a", namespace: "b" };
  const property = fc.property(fc.jsonValue(), (spec) => {
    const inputs = { metadata: { uid: "1", labels: { "keelson/stack": "other", own: "1" } }, spec };
    const before = JSON.stringify(inputs);
    // A field without a value is not JSON, so then all is copied.
    const copied = buildManifest({ identity }, { ...inputs, none: undefined });
    expect(JSON.stringify(buildManifest({ identity }, inputs))).toBe(JSON.stringify(copied));
    expect(JSON.stringify(inputs)).toBe(before);
  });
  fc.assert(property, { seed: 19 });
});

test("an answer that is kept loses only its managedFields, and shares what repeats the manifest", () => {
  const manifest = { apiVersion: "v1", kind: "Service", metadata: { name: "a", labels: { b: "c" } }, spec: { d: 1 } };
  const answer = JSON.parse(JSON.stringify({ ...manifest, spec: { d: 1, type: "ClusterIP" } }));
  const kept = compactAnswer({ ...answer, metadata: { ...answer.metadata, managedFields: [] } }, manifest);
  expect(kept).toEqual(answer);
  expect(kept.metadata.labels).toBe(manifest.metadata.labels);
});

test("an answer that is kept counts as unedited, though the server has sorted its labels", () => {
  const manifest = { apiVersion: "v1", kind: "Service", metadata: { name: "a", labels: { z: "1", a: "2" } } };
  const answer = (labels: Record<string, string>) => ({ ...manifest, metadata: { name: "a", generation: 1, labels } });
  const kept = compactAnswer(answer({ a: "2", z: "1" }), manifest);
  expect(editMark(kept)).toBe(editMark(answer({ a: "2", z: "1" })));
  expect(editMark(kept)).not.toBe(editMark(answer({ a: "2", z: "3" })));
});
