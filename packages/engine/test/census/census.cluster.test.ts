import { type ApiResource, type Cluster, type Collection, connect } from "@keelson/cluster";
import { type Path, formatPath } from "@keelson/core";
import { type Sandbox, startSandbox } from "@keelson/sandbox";
import { dice } from "@test-support/dice";
import { customKind, editKubeconfig, until } from "@test-support/objects";
import pLimit from "p-limit";
import { type Case, type State, findCase } from "./cases";
import { leafFields, publishedSchema } from "./fields";
import { type Findings, Journey } from "./journey";
import { CUSTOM_FIELDS, LEFT_OUT, NOT_FOR_USERS, baseObject } from "./kinds";
import { STARTS } from "./starts";

/** The share of the fields that is tried, from each start. 1 is the whole census. */
const SHARE = Number(process.env.KEELSON_CENSUS_SHARE ?? 0.01);
const SEED = process.env.KEELSON_CENSUS_SEED ?? "1";
const KINDS = process.env.KEELSON_CENSUS_KINDS?.split(",");
const FROM = process.env.KEELSON_CENSUS_STARTS?.split(",") ?? Object.keys(STARTS);
/** The pod template is tried in full in a Deployment, and this share of it in the other kinds. */
const OTHER_TEMPLATES = 0.04;
const BATCH = 100;
const TIMEOUT = Math.max(300_000, SHARE * 7_200_000);

let sandbox: Sandbox;
let cluster: Cluster;
let namespaces = 0;
const cases = new Map<ApiResource, Case[]>();
const unreached: string[] = [];
const post = (path: string, body: object) => cluster.request<any>({ method: "POST", path, body });

/** A new namespace, with the kubeconfig of an account that is its admin. */
async function newNamespace() {
  const namespace = `census-${namespaces++}`;
  const core = `/api/v1/namespaces/${namespace}`;
  await post("/api/v1/namespaces", { metadata: { name: namespace } });
  await until(() => cluster.request({ method: "GET", path: `${core}/serviceaccounts/default` }).catch(() => false));
  await post(`/apis/rbac.authorization.k8s.io/v1/namespaces/${namespace}/rolebindings`, {
    metadata: { name: "admin" },
    roleRef: { kind: "ClusterRole", name: "admin" },
    subjects: [{ kind: "ServiceAccount", name: "default", namespace }],
  });
  // What the bindings of the census refer to.
  for (const name of ["example", "alpha", "beta"])
    await post(`/apis/rbac.authorization.k8s.io/v1/namespaces/${namespace}/roles`, { metadata: { name } });
  const { token } = (await post(`${core}/serviceaccounts/default/token`, { spec: { expirationSeconds: 86_400 } }))
    .status;
  return { namespace, admin: editKubeconfig(cluster, (entries) => void (entries.user = { token })) };
}

function isChosen(kind: string, path: Path, isInPod: boolean): boolean {
  const share = SHARE * (isInPod && kind !== "Deployment" ? OTHER_TEMPLATES : 1);
  return dice(`${SEED}/${kind}/${formatPath(path)}`).chance(share);
}

beforeAll(async () => {
  // Webhooks, policies and API services would act on the objects of other tests.
  sandbox = await startSandbox({ version: process.env.KEELSON_TEST_KUBE_VERSION || undefined });
  cluster = await connect({ kubeconfig: sandbox.kubeconfig });
  const custom = customKind({ properties: CUSTOM_FIELDS, "x-kubernetes-preserve-unknown-fields": undefined });
  await post("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", custom.definition);
  await post("/apis/rbac.authorization.k8s.io/v1/clusterroles", {
    metadata: { name: "things", labels: { "rbac.authorization.k8s.io/aggregate-to-admin": "true" } },
    rules: [{ apiGroups: [custom.definition.spec.group], resources: ["*"], verbs: ["*"] }],
  });
  await until(() => publishedSchema(cluster, custom.instance("").apiVersion, custom.kind));
  const minor = Number(
    /^v1\.(\d+)/.exec((await cluster.request<any>({ method: "GET", path: "/version" })).gitVersion)![1],
  );
  const { namespace } = await newNamespace();
  const { resources } = await cluster.discovery.all();
  for (const resource of resources) {
    const { apiVersion, kind } = resource;
    const isPreferred = resources.find((one) => one.kind === kind) === resource;
    if (!isPreferred || !resource.verbs.includes("delete") || NOT_FOR_USERS.includes(kind)) continue;
    if (KINDS && !KINDS.includes(kind === custom.kind ? "Custom" : kind)) continue;
    const schema = (await publishedSchema(cluster, apiVersion, kind))!;
    const isInPod = (path: Path) =>
      /^(spec\.(jobTemplate\.spec\.)?)?template\.spec\./.test(formatPath(path)) || (kind === "Pod" && path.length > 2);
    const chosen = leafFields(schema).filter((path) => isChosen(kind, path, isInPod(path)));
    const address = { resource, namespace: resource.namespaced ? namespace : undefined };
    const found = await pLimit(4).map(chosen, async (path, index) => {
      if (LEFT_OUT[`${kind} ${formatPath(path)}`]) return (unreached.push(`${kind} ${formatPath(path)}`), []);
      const base = baseObject(apiVersion, kind, `field-${index}`, index, minor, path);
      const one = await findCase(cluster, address, schema, base, path);
      if (!one) unreached.push(`${kind} ${formatPath(path)}`);
      return one ?? [];
    });
    if (found.flat().length > 0) cases.set(resource, found.flat());
  }
  const reached = [...cases.values()].flat().length;
  process.stderr.write(
    `The census reaches ${reached} of ${reached + unreached.length} fields, in ${cases.size} kinds.\n`,
  );
  if (process.env.KEELSON_CENSUS_VERBOSE)
    process.stderr.write(`${unreached.map((one) => `unreached: ${one}\n`).join("")}`);
}, TIMEOUT);

afterAll(async () => {
  cluster?.close();
  await sandbox?.stop();
});

async function mayWrite({ group, plural }: ApiResource, namespace: string): Promise<boolean> {
  const resourceAttributes = { namespace, group, resource: plural, verb: "patch" };
  const spec = { user: `system:serviceaccount:${namespace}:default`, resourceAttributes };
  return (await post("/apis/authorization.k8s.io/v1/subjectaccessreviews", { spec })).status.allowed;
}

/** The cases in which a user grants only what that user has. The server refuses the others in a new object too. */
async function grantable(batch: Case[], collection: Collection, kubeconfig: string): Promise<Case[]> {
  const user = await connect({ kubeconfig });
  const isAllowed = (state?: State) =>
    !state || user.create(collection, state.manifest, { dryRun: true }).catch(() => false);
  await until(() => user.list(collection).catch(() => false));
  const verdicts = await Promise.all(
    batch.map(({ unset, set, changed }) => Promise.all([unset, set, changed].map(isAllowed))),
  );
  user.close();
  return batch.filter((_, index) => verdicts[index]!.every(Boolean));
}

async function runBatch(start: string, resource: ApiResource, batch: Case[], findings: Findings) {
  if (start === "admin" && !(resource.namespaced && (await mayWrite(resource, "census-0")))) return;
  const { namespace, admin } = await newNamespace();
  const collection = { resource, namespace: resource.namespaced ? namespace : undefined };
  if (start === "admin" && resource.group.startsWith("rbac")) batch = await grantable(batch, collection, admin);
  const subjects = batch.map((one) => ({ ...one, name: one.set.manifest.metadata.name }));
  const settings = { name: "census", namespace, kubeconfig: start === "admin" ? admin : sandbox.kubeconfig };
  const journey = new Journey(cluster, collection, subjects, settings, findings);
  // The controller of aggregated roles creates one again if its write comes just after the deletion.
  const deleteAll = () =>
    until(async () => {
      const lives = await journey.lives();
      const left = subjects.filter(({ name }) => lives.has(name));
      await Promise.all(left.map(({ name }) => cluster.delete({ ...collection, name }).catch(() => {})));
      return left.length === 0;
    }).catch(() => findings.faults.push(`${resource.kind}: its objects are not deleted.`));
  if (resource.kind === "ClusterRole") await deleteAll();
  await STARTS[start]!(journey).catch((error) =>
    findings.faults.push(`${resource.kind}: ${error.message.slice(0, 600)}`),
  );
  // The next start uses the same names and ports.
  if (!resource.namespaced || resource.kind === "Service") await deleteAll();
}

test("most fields get a value that the server takes", () => {
  expect([...cases.values()].flat().length).toBeGreaterThan(2 * unreached.length);
});

test.each(FROM)(
  "from the start %s, each change gives what a fresh creation gives, or is refused with a remedy",
  async (start) => {
    const findings: Findings = { faults: [], outcomes: {} };
    const batches = [...cases].flatMap(([resource, all]) =>
      all.flatMap((_, index) => (index % BATCH ? [] : [{ resource, batch: all.slice(index, index + BATCH) }])),
    );
    await pLimit(3).map(batches, ({ resource, batch }) => runBatch(start, resource, batch, findings));
    process.stderr.write(
      `From ${start}: ${JSON.stringify(findings.outcomes)}\n${findings.faults.map((one) => `fault: ${start}: ${one.replaceAll("\n", " ")}\n`).join("")}`,
    );
    expect(findings.faults).toEqual([]);
  },
  TIMEOUT,
);
