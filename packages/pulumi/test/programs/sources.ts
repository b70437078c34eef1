import * as k8s from "keelson";
import * as pulumi from "keelson";

const file = new k8s.yaml.ConfigGroup("web", {
  yaml: ["apiVersion: v1\nkind: Service\nmetadata: { name: web }\nspec: { ports: [{ port: 80 }] }"],
  transformations: [
    (obj: any, opts: pulumi.CustomResourceOptions) => {
      obj.spec.type = "NodePort";
      opts.protect = false;
    },
  ],
});
const service = file.getResource("v1/Service", "web");
const objects = new k8s.yaml.v2.ConfigGroup(
  "flags",
  { objs: [{ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "flags" }, data: { type: service.spec.type } }] },
  { dependsOn: file.ready },
);

export const port: pulumi.Output<number> = service.spec.ports[0].port;
export const type = service.apply((resource) => resource.spec.type);
export const spec = file.getResourceProperty("v1/Service", "web", "spec").apply((value) => value.type);
export const names = objects.resources.apply((resources) => resources.map((resource) => resource.metadata.name));

export function charts(namespace: pulumi.Input<string>): pulumi.Input<unknown>[] {
  const old = new k8s.helm.v3.Chart("old", {
    chart: "nginx",
    namespace,
    fetchOpts: { repo: "https://charts.example.com" },
  });
  const chart = new k8s.helm.v4.Chart("new", {
    chart: "./chart",
    namespace,
    values: { replicas: pulumi.output(2) },
    valueYamlFiles: [new pulumi.asset.FileAsset("values.yaml")],
  });
  const directory = new k8s.kustomize.Directory("overlay", { directory: "./overlay" }, { dependsOn: chart.resources });
  return [
    old.getResource("v1/Service", "default", "old-nginx").status.loadBalancer.ingress[0].ip,
    old.getCustomResource<k8s.apiextensions.CustomResource>("example.com/v1/Widget", "w").metadata.name,
    directory.getResource("apps/v1/Deployment", "web").spec.replicas,
  ];
}
