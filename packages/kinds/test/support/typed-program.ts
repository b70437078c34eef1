// Compiled by types.test.ts, and never run.
import * as k8s from "keelson";
import * as pulumi from "keelson";

const is = <T>(value: T) => value;
const labels = { app: "web" };
const namespace = new k8s.core.v1.Namespace("shop");
const container: k8s.types.input.core.v1.Container = {
  name: "web",
  image: Promise.resolve("nginx"),
  resources: { limits: { cpu: 0.5, memory: "1Gi" } },
  securityContext: { runAsUser: 1000n },
};
const template = { metadata: { labels }, spec: { containers: [container] } };
const args: k8s.apps.v1.DeploymentArgs = {
  metadata: { namespace: namespace.metadata.name },
  spec: { selector: { matchLabels: labels }, template },
};
const web: k8s.Deployment = new k8s.apps.v1.Deployment("web", args, { waitUntil: (live) => live.status.replicas > 1 });
const service = new k8s.Service("web", {
  spec: {
    type: k8s.core.v1.ServiceSpecType.LoadBalancer,
    selector: web.spec.template.metadata.labels,
    ports: web.spec.template.spec.containers[0].ports.apply((ports) => ports.map((p) => ({ port: p.containerPort }))),
  },
});
is<pulumi.Output<string>>(service.status.loadBalancer.ingress[0].ip);
is<pulumi.Output<k8s.types.output.meta.v1.ObjectMeta>>(service.metadata);
is<k8s.types.enums.core.v1.ServiceSpecType>("NodePort");
is<pulumi.Output<string>>(k8s.core.v1.Secret.get("s", "shop/s").data["password"]);
is<k8s.Absent>(k8s.Job.absent("old", { namespace: namespace.metadata.name }));
is<pulumi.CustomResource[]>([web, service, new k8s.ConfigMap("flags"), new k8s.RoleBinding("b")]);
is<k8s.Deployment[]>(is<pulumi.Resource[]>([web]).filter(k8s.Deployment.isInstance));
new k8s.Pod("copy", { spec: web.spec.template.spec });
new k8s.Lease("lease", { spec: { renewTime: new Date() } });
new k8s.DeploymentPatch("web", { spec: { template: { spec: { containers: [{ image: "nginx" }] } } } });
is<k8s.types.input.apiextensions.v1.JSONSchemaProps>({ x_kubernetes_int_or_string: true, additionalProperties: false });
is<k8s.types.input.apiextensions.v1.JSONSchemaProps>({ "x-kubernetes-int-or-string": true });

const typed = { apiVersion: "example.com/v1", kind: "Widget" };
const loose = new k8s.apiextensions.CustomResource("w", { ...typed, spec: { a: service.id }, other: 1 });
loose.status.apply((status) => status.anything);
is<pulumi.Input<string>>(loose.status.address);
const widget = new k8s.CustomResource<
  { size: number; tags?: string[] },
  { phase: string; ingress?: { ip?: string }[] }
>(
  "w",
  { ...typed, spec: { size: web.spec.replicas, tags: [service.id] } },
  { waitUntil: (live) => live.status.phase === "Done" },
);
is<pulumi.Output<string>>(widget.status.phase);
is<pulumi.Output<string>>(widget.status.ingress[0].ip);
new k8s.CustomResourcePatch<{ size: number; color: string }>("w", { ...typed, spec: { size: 1 } });

// @ts-expect-error A misspelt field.
new k8s.Pod("p", { spec: { containers: [{ name: "a", imagePullPolcy: "Always" }] } });
// @ts-expect-error A wrong type.
new k8s.DeploymentPatch("d", { spec: { replicas: "3" } });
// @ts-expect-error An Output of the wrong type.
new k8s.DeploymentPatch("d", { spec: { replicas: service.metadata.name } });
// @ts-expect-error A missing required field.
new k8s.Deployment("d", { spec: { template } });
// @ts-expect-error Another kind's version.
new k8s.ConfigMap("c", { apiVersion: "apps/v1" });
// @ts-expect-error The status is the server's.
new k8s.Service("s", { status: {} });
// @ts-expect-error A misspelt output.
is(service.spec.clusterIp);
// @ts-expect-error A misspelt field in a predicate.
new k8s.Job("j", undefined, { waitUntil: (live) => live.status.suceeded > 0 });
// @ts-expect-error A typed spec is checked.
new k8s.CustomResource<{ size: number }>("w", { ...typed, spec: { size: "big" } });
// @ts-expect-error A present label needs a value.
new k8s.NodeLabel("l", { node: "n", key: "k" });
// @ts-expect-error There is no such effect.
new k8s.NodeTaint("t", { node: "n", key: "k", effect: "Never" });
