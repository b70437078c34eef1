import { dice } from "@test-support/dice";
import {
  NO_WAIT,
  declare,
  fieldChanges,
  changes,
  limitedUser,
  ok,
  other,
  testStack,
  idleDeployment,
} from "@test-support/objects";
import { specMakers } from "./combinations";

// The census changes one field at a time. Here many change at once, as in the upgrade of a chart.

const SEED = process.env.KEELSON_TEST_SEED ?? "1";
const RUNS = Number(process.env.KEELSON_TEST_RUNS ?? 1);
const STARTS = ["own", "helm", "kubectl"];

/** What is the same in two objects that were made from one manifest. */
const content = ({ metadata: _metadata, status: _status, ...rest }: any) =>
  JSON.parse(JSON.stringify(rest, (key, value) => (/^clusterIPs?$|[nN]odePort$/.test(key) ? "assigned" : value)));

const readerOf = ({ namespace }) =>
  limitedUser(namespace, [{ apiGroups: ["*"], resources: ["*"], verbs: ["get", "list"] }]);

async function expectFresh(start: string, manifests: any[]) {
  const stack = await testStack();
  const reader = await readerOf(stack);
  const named = (manifest: object, name = "web") => ({ ...manifest, metadata: { name } });
  if (start === "helm") await other(stack, "helm").create(named(manifests[0]));
  if (start === "kubectl")
    await stack.kubectl(["apply", "--validate=false", "--filename", "-"], JSON.stringify(named(manifests[0])));
  for (const [index, manifest] of [...manifests.entries()].slice(start === "own" ? 0 : 1)) {
    const change = JSON.stringify({ from: manifests[index - 1], to: manifest });
    const fresh = await other(stack).create(named(manifest, `fresh-${index}`));
    const runsWith = (more = {}) =>
      stack.with(() => void declare(named(manifest)), { stateNamespace: stack.namespace, ...more });
    const runs = runsWith();
    const { errors, steps } = await runs.up({ ...NO_WAIT, adopt: true });
    expect({ change, errors, isReplaced: steps[0]?.op === "replace" }).toEqual({
      change,
      errors: [],
      isReplaced: false,
    });
    expect({ change, ...content(await stack.get(manifest.kind, "web")) }).toEqual({ change, ...content(fresh) });
    expect({ change, left: changes(await ok(runs.preview({ verify: true }))) }).toEqual({ change, left: [] });
    // A reader gets no dry run, and so an estimate.
    const estimated = fieldChanges(await ok(runsWith({ kubeconfig: reader }).preview({ verify: true })));
    expect({ change, estimated }).toEqual({ change, estimated: [] });
  }
}

const journeys = Object.keys(specMakers(dice(SEED))).flatMap((type, place) =>
  Array.from({ length: RUNS }, (_, run) => [type, STARTS[(place + run) % STARTS.length]!, run] as const),
);

test.concurrent.each(journeys)(
  "random changes of a %s from the start %s give what fresh creations give (%i)",
  (type, start, run) => {
    const [apiVersion, kind] = type.split(" ");
    const make = specMakers(dice(`${SEED}/${type}/${run}`))[type]!;
    return expectFresh(
      start,
      [1, 2, 3].map(() => JSON.parse(JSON.stringify({ apiVersion, kind, ...make() }))),
    );
  },
);

const service = (spec: object) => ({
  apiVersion: "v1",
  kind: "Service",
  spec: { ports: [{ name: "a", port: 80 }], ...spec },
});
const dns = [
  { name: "tcp", port: 53, nodePort: 0 },
  { name: "udp", port: 53, protocol: "UDP" },
];
const env = [
  { name: "A", valueFrom: { secretKeyRef: { name: "s", key: "k" } } },
  { name: "A", value: "1" },
];

test.concurrent.each([
  [
    "an ExternalName gets an address",
    "helm",
    [service({ type: "ExternalName", externalName: "example.com" }), service({ type: "ClusterIP" })],
  ],
  [
    "a NodePort loses its type and gains a port",
    "helm",
    [service({ type: "NodePort" }), service({ ports: [{ name: "b", port: 81 }] })],
  ],
  [
    "a struct is emptied of another",
    "helm",
    [{ seccompProfile: { type: "RuntimeDefault" } }, {}].map((securityContext) => idleDeployment({ securityContext })),
  ],
  ["empty values get defaults", "own", [service({ type: "", sessionAffinity: "", ipFamilies: [] })]],
  [
    "a policy's empty types get a default",
    "own",
    [{ apiVersion: "networking.k8s.io/v1", kind: "NetworkPolicy", spec: { podSelector: {}, policyTypes: [] } }],
  ],
  ["a node port of 0 is shared by two protocols", "own", [service({ type: "NodePort", ports: dns })]],
  [
    "a default follows the image beside a repeated variable and a removed account",
    "own",
    [
      idleDeployment({ image: "a:1", env: [{ name: "A", value: "" }] }, { serviceAccountName: "other" }),
      idleDeployment({ image: "a:latest", env }),
    ],
  ],
])("%s, from the start %s", (_title, start, manifests) => expectFresh(start, manifests));

test.concurrent("a reader sees the hand edit of an empty value, and no default beside it", async () => {
  const stack = await testStack();
  const program = () => void declare({ ...service({ type: "", sessionAffinity: "" }), metadata: { name: "web" } });
  const settings = { stateNamespace: stack.namespace };
  await ok(stack.with(program, settings).up(NO_WAIT));
  await other(stack, "kubectl-edit").patch("Service", "web", { spec: { sessionAffinity: "ClientIP" } });
  const plan = await ok(stack.with(program, { ...settings, kubeconfig: await readerOf(stack) }).preview());
  expect(fieldChanges(plan)).toMatchObject([{ path: "spec.sessionAffinity", before: "ClientIP" }]);
});
