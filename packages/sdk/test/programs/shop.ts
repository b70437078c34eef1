import { Deployment, Namespace, Secret, Service, run } from "keelson";

const ns = new Namespace("shop");
const metadata = { namespace: ns.metadata.name };
const labels = { app: "web" };
const db = new Secret("db", { metadata, stringData: { password: "s3cret" } });
const container = { name: "web", image: "localhost/busybox:1", envFrom: [{ secretRef: { name: db.metadata.name } }] };
new Deployment("web", {
  metadata,
  spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers: [container] } } },
});
const web = new Service("web", { metadata, spec: { selector: labels, ports: [{ port: 80 }] } });

run({ name: "shop", outputs: { ip: web.spec.clusterIP } });
