import { readFileSync, readdirSync } from "node:fs";
import path from "node:path";
import { gunzipSync } from "node:zlib";
import { history } from "@keelson/schema";
import { scratchFolder } from "../../kinds/test/support/programs";
import { addVersion } from "../scripts/catalogue-writer";
import { readOpenApi } from "../scripts/openapi";
import { describeWithShared } from "@test-support/shared-data";

test("a range includes both ends, newest first", () => {
  expect(history("po", { from: "1.28", to: "1.30" }).releases.map(({ version }) => version)).toEqual([
    "1.30",
    "1.29",
    "1.28",
  ]);
});

test("a path narrows the history to one field", () => {
  const [release] = history("pod.spec.containers.lifecycle", { from: "1.29", to: "1.29" }).releases;
  expect(release.added).toEqual([
    ".spec.containers.lifecycle.postStart.sleep",
    ".spec.containers.lifecycle.preStop.sleep",
  ]);
});

test("changes of type and of requirement are listed", () => {
  expect(history("sts").releases.flatMap(({ nowOptional }) => nowOptional)).toContain(".spec.serviceName");
  expect(history("pvc", { from: "1.29", to: "1.29" }).releases[0].retyped).toEqual([
    { path: ".spec.resources", from: "ResourceRequirements", to: "VolumeResourceRequirements" },
  ]);
});

test("each API version has its life and successor", () => {
  expect(history("ingress").apiVersions).toEqual([
    { apiVersion: "networking.k8s.io/v1", since: "1.19" },
    { apiVersion: "networking.k8s.io/v1beta1", since: "1.14", removed: "1.22", successor: "networking.k8s.io/v1" },
    { apiVersion: "extensions/v1beta1", removed: "1.22", successor: "networking.k8s.io/v1" },
  ]);
});

test("a type that contains itself is followed once", () => {
  const added = history("crd").releases.flatMap((release) => release.added);
  expect(added.filter((path) => path.endsWith(".x-kubernetes-validations"))).toEqual([
    ".spec.versions.schema.openAPIV3Schema.x-kubernetes-validations",
  ]);
});

test.each([
  [() => history("deplyment"), "Did you mean Deployment?"],
  [() => history("pod.spec.nope"), "No Kubernetes version has the field spec.nope"],
  [() => history("pod", { from: "1.9" }), "1.9 is not among them"],
  [() => history("pod", { from: "1.30", to: "1.28" }), "runs backwards"],
])("a wrong question is refused: %#", (ask, message) => expect(ask).toThrow(message));

describeWithShared("openapi", "against the published data", (data) => {
  const folder = scratchFolder();

  test("PodTemplate's history is reproduced for all 22 releases", () => {
    const published = JSON.parse(readFileSync(path.join(data, "podtemplate-history.json"), "utf8"));
    const { releases } = history("PodTemplate", { to: "1.32" });
    expect(releases).toHaveLength(22);
    expect(
      Object.fromEntries(
        releases.map(({ version, added, removed, described }) => [version, { added, removed, described }]),
      ),
    ).toEqual(published);
  });

  test("the committed catalogue is what adding each version in turn gives", () => {
    const factsOf = (minor: number) =>
      readOpenApi(JSON.parse(gunzipSync(readFileSync(`${data}/v1.${minor}.json.gz`)).toString()));
    const committed = path.join(__dirname, "../catalogue");
    const { first, last } = JSON.parse(readFileSync(`${committed}/kinds.json`, "utf8"));
    for (let minor = first; minor <= last; minor++) addVersion(folder, minor, factsOf(minor));
    addVersion(folder, last, factsOf(last));
    for (const file of readdirSync(committed)) {
      expect(readFileSync(`${folder}/${file}`).equals(readFileSync(`${committed}/${file}`))).toBe(true);
    }
    expect(() => addVersion(folder, last + 2, factsOf(last))).toThrow(`the next version is 1.${last + 1}`);
  });
});
