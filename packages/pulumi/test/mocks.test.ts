import path from "node:path";
import { ROOT, project } from "@test-support/project";

const PROGRAM = `const pulumi = require("@pulumi/pulumi"), k8s = require("@pulumi/kubernetes"), random = require("@pulumi/random");
const app = new pulumi.ComponentResource("acme:web:App", "app");
exports.map = new k8s.core.v1.ConfigMap("map", { data: { size: new pulumi.Config().require("size") } }, { parent: app });
exports.login = new k8s.core.v1.Secret("login", { stringData: { a: new random.RandomPassword("pw", { length: 8 }).result } });
exports.service = new k8s.core.v1.Service("web", { metadata: { labels: { map: exports.map.metadata.name } } });
exports.late = exports.service.status.apply(({ ip }) => new k8s.core.v1.ConfigMap("late", { data: { ip } }).data);
exports.release = new k8s.helm.v3.Release("db", { chart: "db" });
exports.vpc = new pulumi.StackReference("acme/cloud/dev").getOutput("vpc");
exports.file = new k8s.yaml.ConfigGroup("file", { yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: read}}" });`;

// But for its last line, this test also passes with Pulumi's own packages.
const TEST = `const assert = require("node:assert/strict"), pulumi = require("@pulumi/pulumi");
const test = globalThis.test ?? require("node:test");
const plain = (value) => JSON.parse(JSON.stringify(value));
const STATE = { map: { metadata: { name: "map-1" } }, web: { status: { ip: "192.0.2.1" } }, pw: { result: "made" }, db: { status: { revision: 1 } }, "acme/cloud/dev": { outputs: { vpc: "vpc-1" } } };
const seen = [];
pulumi.runtime.setMocks({ newResource: ({ name, inputs }) => (seen.push(name), { id: name + "_id", state: { ...inputs, ...STATE[name] } }), call: ({ inputs }) => inputs }, "shop", "dev");
pulumi.runtime.setConfig("shop:size", "3");
const valueOf = (output) => new Promise((resolve) => output.apply(resolve));

test("the program", async () => {
  const { map, login, service, late, release, vpc, file } = require("./index");
  assert.deepEqual(plain(await valueOf(pulumi.all([map.urn, map.data, service.id, service.metadata.labels, login.stringData, late, release.status, vpc]))), [
    "urn:pulumi:dev::shop::acme:web:App$kubernetes:core/v1:ConfigMap::map", { size: "3" }, "web_id", { map: "map-1" }, { a: "made" }, { ip: "192.0.2.1" }, { revision: 1 }, "vpc-1"]);
  assert.deepEqual([await pulumi.isSecret(login.stringData), await service.kind.promise(), seen.includes("app")], [true, "Service", true]);
  assert.equal(await valueOf(file.getResource("v1/ConfigMap", "read").metadata.name), "read");
});`;

const REGISTER = path.join(ROOT, "dist/register.js");

test.concurrent.each([
  ["node", ["--require", REGISTER, "unit.test.js"]],
  ["jest", [require.resolve("jest/bin/jest"), "--config", JSON.stringify({ setupFiles: [REGISTER], transform: {} })]],
])("a unit test with mocks runs unedited under %s, and fails when it should", async (_, args) => {
  const { start, write } = project({ "index.js": PROGRAM, "unit.test.js": TEST, "package.json": "{}" });
  expect(await start(process.execPath, args).ended).toMatchObject({ code: 0 });
  write("unit.test.js", TEST.replace('"vpc-1"]', '"vpc-2"]'));
  expect(await start(process.execPath, args).ended).toMatchObject({ code: 1 });
});
