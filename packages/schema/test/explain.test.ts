import { explain, validateObject } from "@keelson/schema";
import { compileErrors, objectsOf, scratchFolder } from "../../kinds/test/support/programs";
import { typedKinds } from "../src/catalogue/kinds";
import { widgetCrd, widgetSpec } from "./support/objects";

const folder = scratchFolder();
const child = (query: string, name: string, version?: string) =>
  explain(query, { version }).field.fields!.find((field) => field.name === name);

test.each([
  "deploy",
  "deployments",
  "Deployment",
  "apps/v1/Deployment",
  "apps/deploy",
  "deployments.apps",
  "deployments.v1.apps",
])("%s is a Deployment", (query) =>
  expect(explain(query)).toMatchObject({ apiVersion: "apps/v1", kind: "Deployment", namespaced: true, path: [] }),
);

test("the API version is the best that the release serves", () => {
  expect(explain("hpa").apiVersion).toBe("autoscaling/v2");
  expect(explain("cronjob", { version: "1.19" })).toMatchObject({
    apiVersion: "batch/v1beta1",
    removed: "1.25",
    successor: "batch/v1",
  });
  expect(explain("events.events.k8s.io").apiVersion).toBe("events.k8s.io/v1");
});

test("a field has its type, requirement, description and first release", () => {
  expect(child("deploy.spec", "selector")).toMatchObject({
    type: "LabelSelector",
    required: true,
    description: expect.stringMatching(/label/),
  });
  expect(child("pod.spec.containers[0].lifecycle.preStop", "sleep")!.since).toBe("1.29");
  expect(child("pod.spec.containers.lifecycle.preStop", "sleep", "1.28")).toBeUndefined();
  expect(child("netpol.spec.ingress", "from")!.description).toMatch(/sources/);
});

test("a recursive listing stops at cycles", () => {
  const { fields } = explain("crd.spec.versions.schema.openAPIV3Schema", { recursive: true }).field;
  expect(fields!.find(({ name }) => name === "externalDocs")!.fields).toHaveLength(2);
  expect(fields!.find(({ name }) => name === "not")!.fields).toBeUndefined();
});

test("a custom kind is explained from its CRD", () => {
  const crds = [widgetCrd(widgetSpec)];
  const { field, example } = explain("wd.spec.size", { crds });
  expect(field).toMatchObject({ type: "int64", required: true, description: "How many there are." });
  expect(objectsOf(example)).toMatchObject([{ kind: "Widget", spec: { size: 1 } }]);
});

test.each([
  ["deploy.spec.replica", undefined, "spec.replica is not a field. Did you mean replicas?"],
  ["pod.spec.schedulingGates.name", "1.20", "spec.schedulingGates is not a field in 1.20. It came in 1.26."],
  ["batch/v1beta1/CronJob", "1.30", "was removed in 1.25. In 1.30, use batch/v1/CronJob."],
  ["v1/Deployment", undefined, "Did you mean apps/v1/Deployment?"],
  ["", undefined, 'There is no kind ""'],
])("%s is refused with a remedy", (query, version, message) => {
  expect(() => explain(query, { version })).toThrow(message);
});

test("the example of every class uses that class, compiles and fits its schema", () => {
  const files: Record<string, string> = {};
  for (const { apiVersion, kind, type } of typedKinds()) {
    const { example, release } = explain(`${apiVersion}/${kind}`);
    expect(example).toContain(`${kind}("`);
    expect(
      validateObject(objectsOf(example)[0], { version: release }).filter(({ severity }) => severity === "error"),
    ).toEqual([]);
    files[`${type}.ts`] = example;
  }
  expect(compileErrors(folder, files)).toEqual([]);
});
