import { Config, ConfigMap, Deployment, type Output, Provider, Secret, Service, all, output } from "keelson";
import { render } from "keelson/testing";

const service = new Service("web", { spec: { ports: [{ port: 80 }] } });

// @ts-expect-error An Output is no plain value.
export const ip: string = service.spec.clusterIP;
// @ts-expect-error A misspelt field is not lifted.
export const misspelt = service.spec.clusterIp;
// @ts-expect-error A lifted field keeps its type.
export const port: Output<string> = service.spec.ports[0].port;
// @ts-expect-error Methods are not lifted.
export const method = service.metadata.name.toUpperCase();
// @ts-expect-error Each place of a tuple has its own type.
all([service.metadata.name, 1]).apply(([name]) => name.toFixed());
// @ts-expect-error So has each field of a mixed record.
all({ name: service.metadata.name, count: output(1) }).apply(({ count }) => count.toUpperCase());
all({ name: service.metadata.name, count: output(1) }).apply(({ name, count }) => name.repeat(count));
// @ts-expect-error A ConfigMap holds strings.
new ConfigMap("port", { data: { port: service.spec.ports[0].port } });
// @ts-expect-error dependsOn takes resources.
new ConfigMap("after", {}, { dependsOn: [service.metadata.name] });
// @ts-expect-error A misspelt option.
new ConfigMap("kept", {}, { protec: true });
// @ts-expect-error A predicate gets the object's own type.
new Service("other", {}, { waitUntil: (live) => live.status.readyReplicas > 0 });
// @ts-expect-error A misspelt argument.
new Provider("east", { contxt: "east" });
// @ts-expect-error A secret setting is an Output.
export const password: string = new Config().requireSecret("password");

void render(() => {}).then(({ get, all }) => {
  const replicas: number = get(Deployment, "web").spec.replicas;
  const keys: string[] = all(Secret).flatMap(({ data }) => Object.keys(data));
  // @ts-expect-error A rendered object has no status.
  return [replicas, keys, get(Deployment, "web").status];
});
