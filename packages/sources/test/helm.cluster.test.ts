import { kubectl, testCluster, uniqueName } from "../../sandbox/test/support";
import { helm } from "../src";
import { chartOf, crd } from "./support/charts";
import { expand } from "./support/expand";

const keeper = `apiVersion: v1
kind: Secret
metadata: {name: db}
data:
  password: {{ dig "data" "password" (randAlpha 20 | b64enc) (lookup "v1" "Secret" .Release.Namespace "db") }}
stringData:
  note: |
    last
`;

test.each([
  ["only known kinds", {}],
  [
    "a kind that it defines itself",
    {
      "crds/w.yaml": crd("later.io"),
      "templates/w.yaml": "apiVersion: later.io/v1\nkind: Widget\nmetadata: {name: w}\n",
    },
  ],
])("a chart with %s keeps its password through lookup", async (_title, files) => {
  const connection = await testCluster();
  const cluster: any = {
    version: () => connection.discovery.version(),
    apiVersions: async () => [],
    kubeconfigText: () => connection.kubeconfigText(),
  };
  const namespace = uniqueName("chart");
  await kubectl(["create", "namespace", namespace]);
  await kubectl(["create", "secret", "generic", "db", "-n", namespace, "--from-literal=password=kept"]);
  const chart = chartOf({ "templates/db.yaml": keeper, ...files });
  for (const installed of [false, true]) {
    const { children } = await expand(() => new helm.v4.Chart("rel", { chart, namespace }), { cluster, installed });
    const secret = children.find(({ type }) => type === "Secret")!;
    expect(children).toHaveLength(1 + Object.keys(files).length);
    expect(secret.props).toEqual({
      apiVersion: "v1",
      kind: "Secret",
      metadata: { name: "db" },
      data: { password: btoa("kept") },
      stringData: { note: "last\n" },
    });
    expect([secret.location?.file, secret.body.changeNote]).toEqual(["demo/templates/db.yaml", undefined]);
  }
});
