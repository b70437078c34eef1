/** The project that Pulumi deploys and Keelson takes over. `fixtures/` holds what Pulumi made of it, so it must stay as it is. */
export const SHOP = {
  "Pulumi.yaml": "name: shop\nruntime: nodejs\nconfig:\n  greeting:\n    default: hello\n",
  "chart/Chart.yaml": "apiVersion: v2\nname: cache\nversion: 1.0.0\n",
  "chart/templates/all.yaml": `apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}-auth
data:
  generated: {{ randAlphaNum 16 | b64enc }}
  given: {{ .Values.password | b64enc }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  selector:
    matchLabels: { app: {{ .Release.Name }} }
  template:
    metadata:
      labels: { app: {{ .Release.Name }} }
      annotations: { rolled: {{ randAlphaNum 8 | quote }} }
    spec:
      containers:
        - { name: cache, image: "localhost/busybox:1", command: [sleep, "3600"] }
`,
  "index.ts": `import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import * as random from "@pulumi/random";

const config = new pulumi.Config();
const namespace = new k8s.core.v1.Namespace("shop").metadata.name;
const password = new random.RandomPassword("db", { length: 20, keepers: { round: "1" } });
const suffix = new random.RandomId("bucket", { byteLength: 4, prefix: "files-" });
const others = {
  pet: new random.RandomPet("pet").id,
  text: new random.RandomString("text", { length: 8, special: false }).result,
  uuid: new random.RandomUuid("uuid").result,
  port: new random.RandomInteger("port", { min: 1, max: 9999 }).result.apply(String),
  bytes: new random.RandomBytes("bytes", { length: 8 }).base64,
};
const secret = new k8s.core.v1.Secret(
  "db",
  { metadata: { namespace }, stringData: { password: password.result, token: config.requireSecret("token"), ...others } },
  { protect: true },
);

class App extends pulumi.ComponentResource {
  constructor(name: string) {
    super("shop:index:App", name);
    const data = { greeting: config.require("greeting"), bucket: suffix.hex };
    const settings = new k8s.core.v1.ConfigMap(name + "-config", { metadata: { namespace }, data }, { parent: this });
    const labels = { app: name };
    const envFrom = [{ configMapRef: { name: settings.metadata.name } }, { secretRef: { name: secret.metadata.name } }];
    const containers = [{ name, image: "localhost/busybox:1", command: ["sleep", "3600"], envFrom }];
    new k8s.apps.v1.Deployment(
      name,
      { metadata: { namespace }, spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers } } } },
      { parent: this },
    );
  }
}
new App("web");

new k8s.helm.v3.Release("cache", { chart: "./chart", namespace, values: { password: password.result } });
new k8s.helm.v4.Chart("queue", { chart: "./chart", namespace, values: { password: "plain" } });
new k8s.core.v1.ServiceAccountPatch("default", {
  metadata: { namespace, name: "default", annotations: { team: "shop" } },
});
new k8s.yaml.v2.ConfigGroup("plain", {
  objs: [{ apiVersion: "v1", kind: "ConfigMap", metadata: { namespace, name: "plain" }, data: { a: "b" } }],
});

export const where = namespace;
export const bucket = suffix.hex;
export const dbPassword = password.result;
`,
};

export const PASSPHRASE = { PULUMI_CONFIG_PASSPHRASE: "correct horse" };
