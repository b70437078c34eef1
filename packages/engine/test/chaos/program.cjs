// The program of the fault test. It declares what the variable SPEC describes, with the built package.
const k = require("../../../../dist");
const { KINDS, pod } = require("./kinds.cjs");

const { name, items, namespaces, anchor, budget, chart, broken, token } = JSON.parse(process.env.SPEC);

for (const namespace of namespaces) new k.Namespace(namespace);
new k.ConfigMap(anchor, { metadata: { name: "anchor" } });
const { password } = new k.GeneratedSecret("generated").stringData;
new k.Secret("derived", { stringData: { url: k.interpolate`db://${password}@db` } });

// Two Secrets hold one password, whose resource is renamed now and then.
const aliases = token.isCareless ? [] : ["token-0", "token-1", "token-2"].map((former) => ({ name: former }));
const { result } = new k.random.RandomPassword(
  token.name,
  { length: 16, keepers: { round: `${token.round}` } },
  { aliases, import: token.existing },
);
for (const holder of ["holder-a", "holder-b"]) new k.Secret(holder, { stringData: { token: result } });

// Its name changes with the items, so that what hangs on its UID takes a second stage.
const digest = require("node:crypto").createHash("sha256").update(JSON.stringify(items)).digest("hex");
const { uid } = new k.Lease("stamp", { metadata: { name: `stamp-${digest[0]}` } }).metadata;

const made = new Map();
function declare(item) {
  const { apiVersion, kind, fields } = KINDS[item.kind];
  const declared = fields(item.value);
  const annotations = { reads: made.get(item.reads)?.metadata.uid ?? "nothing" };
  const metadata = { ...declared.metadata, name: item.name, namespace: item.namespace, annotations };
  const options = { dependsOn: made.get(item.dependsOn) };
  made.set(item.name, new k.CustomResource(item.logicalName, { apiVersion, kind, ...declared, metadata }, options));
}
items.slice(0, -1).forEach(declare);
uid.apply(() => items.slice(-1).forEach(declare));

if (budget) {
  const group = `${name}.example.com`;
  const spec = { type: "object", properties: { budget: { type: "object", properties: { min: { type: "integer" } } } } };
  const schema = { openAPIV3Schema: { type: "object", properties: { spec } } };
  const versions = [{ name: "v1", served: true, storage: true, schema }];
  const names = { kind: "Database", plural: "databases" };
  new k.CustomResourceDefinition(`databases.${group}`, { spec: { group, scope: "Namespaced", names, versions } });
  new k.CustomResource("database", { apiVersion: `${group}/v1`, kind: "Database", spec: { budget } });
}

if (chart) new k.helm.v4.Chart("chart", { chart: `${__dirname}/chart`, values: { value: uid.apply(() => chart) } });

if (broken) {
  const metadata = { annotations: { "sandbox.keelson/exit-code": "1" } };
  new k.Job(broken, { spec: { backoffLimit: 0, template: { metadata, spec: pod({}, { restartPolicy: "Never" }) } } });
}

k.run({ name });
