import { ClusterApplication, ConfigMap, NodeLabel, Secret, core, helm, secret } from "keelson";
import { chartOf } from "../../../../sources/test/support/charts";

/** The name of the stack, of its namespace and of its Node. */
export const NAME = "format-1";

const configMap = (name: string, hook?: string) =>
  JSON.stringify({
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name, annotations: hook && { "helm.sh/hook": hook } },
  });

/** The program whose versions 1 and 2 were deployed, and whose version 3 was planned, to make the files beside it. */
export const program = (version: number) => () => {
  const value = `v${version === 1 ? 1 : 2}`;
  const password = new Secret("password", { stringData: { value: `password-${value}` } });
  new ConfigMap("settings", { data: { value } }, { dependsOn: password });
  new ConfigMap("retained", { data: { value: "kept" } }, { retainOnDelete: true });
  new core.v1.ConfigMapPatch("patch", { metadata: { name: "theirs" }, data: { added: value } });
  new NodeLabel("zone", { node: NAME, key: "zone", value });
  const chart = chartOf({
    "templates/a.yaml": configMap("from-chart"),
    "templates/b.yaml": configMap("installed", "post-install"),
    "templates/c.yaml": configMap("uninstalled", "post-delete"),
  });
  new helm.v4.Chart("chart", { chart });
  new ClusterApplication("farewell", { stage: "Delete", defaultNamespace: NAME, yamlContent: configMap("farewell") });
  if (version === 3) new ConfigMap("planned", { data: { value: "v3" } });
  return { value, token: secret(`token-${value}`) };
};
