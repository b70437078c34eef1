import { existsSync, writeFileSync } from "node:fs";
import { scratchFolder } from "../../kinds/test/support/programs";
import { deployment, widgetCrd, widgetSpec } from "../../schema/test/support/objects";
import { runCatalogueCommand as keelson } from "./support/catalogue-commands";

const folder = scratchFolder();
function fileOf(name: string, ...objects: object[]) {
  writeFileSync(`${folder}/${name}`, objects.map((object) => JSON.stringify(object)).join("\n---\n"));
  return `${folder}/${name}`;
}

test("history shows a badge and the paths for each release", async () => {
  const range = ["history", "PodTemplate", "--from", "1.11", "--to", "1.11"];
  expect((await keelson(...range)).out).toContain("1.11  +6 ~3\n  + .template.spec.affinity");
  expect(JSON.parse((await keelson(...range, "--json")).out).releases).toMatchObject([
    { version: "1.11", removed: [] },
  ]);
});

test("explain shows scope, fields and an example", async () => {
  const { out } = await keelson("explain", "deploy.spec", "--kube-version", "1.30");
  expect(out).toContain("Deployment (apps/v1)\nNamespaced, as of Kubernetes 1.30");
  expect(out).toContain("  selector  LabelSelector  required\n");
  expect(out).toContain('new Deployment("example", {');
  expect((await keelson("explain", "po.spec", "--recursive")).out).toContain(
    "\n        sleep  SleepAction  since 1.29\n",
  );
});

test("explain strips control codes from a CRD's text", async () => {
  const text = "a\u001b[2Jb";
  const spec = {
    type: "object",
    required: [text],
    properties: { [text]: { type: "string", description: text, enum: [text] } },
  };
  const { out } = await keelson("explain", "widgets.spec", "--crd", fileOf("hostile.yaml", widgetCrd(spec)));
  expect(out).toContain("ab  string  required  one of: ab");
  expect(out).not.toContain("\u001b");
});

test("import crd writes classes, and passes over other objects", async () => {
  const file = fileOf("crds.yaml", deployment(), widgetCrd(widgetSpec));
  expect((await keelson("import", "crd", file, "--out", `${folder}/out`)).out).toContain("Widget (example.com/v1)");
  expect(existsSync(`${folder}/out/example.com/v1/Widget.ts`)).toBe(true);
});

test("import yaml prints only the program on standard output", async () => {
  const secret = { apiVersion: "v1", kind: "Secret", metadata: { name: "db" }, stringData: { a: "b" } };
  const { out, err } = await keelson("import", "yaml", fileOf("My Shop.yaml", secret, deployment({ imag: "a" })));
  expect(out).toMatch(/^import \{ CustomResource, Secret, run \} from "keelson";.*run\(\{ name: "my-shop" \}\);\n$/s);
  expect(err).toMatch(/Deployment web \(.*My Shop.yaml:3\): .*imag is not a field/);
  expect(err).toMatch(/Secret db .*its values are now in the program/);
});

test.each([
  [() => ["history", "deplyment"], "Did you mean Deployment?"],
  [() => ["explain", "pod", "--kube-version", "new"], "Write it like 1.30"],
  [() => ["explain", "pod", "--kubeconfig", `${folder}/missing`], "missing"],
  [() => ["import", "crd", "--out", folder], "or use --from-cluster"],
  [() => ["import", "crd", fileOf("none.yaml", deployment()), "--out", folder], "no CustomResourceDefinition"],
  [
    () => ["import", "crd", fileOf("one.yaml", widgetCrd(widgetSpec)), "--out", `${folder}/one.yaml`],
    "can't be written",
  ],
])("a mistake is the user's error, not a crash: %#", async (args, message) => {
  await expect(keelson(...args())).rejects.toMatchObject({
    name: expect.stringMatching(/^(Keelson|File)Error$/),
    message: expect.stringContaining(message),
  });
});

test.each([[[]], [["stack.ts"]], [["my-release"]]])("history %j points to revisions", async (args) => {
  await expect(keelson("history", ...args)).rejects.toThrow("run `keelson revisions`");
});
