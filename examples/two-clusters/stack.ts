// A Service in the stack's own cluster, whose address is handed to a second cluster.
//
//   npx keelson up examples/two-clusters/stack.ts --config edgeContext=edge
//   npx keelson up examples/two-clusters/stack.ts --config edgeKubeconfig=/path/to/kubeconfig
import { Config, ConfigMap, Namespace, Provider, Service, run } from "keelson";

const config = new Config();
const kubeconfig = config.get("edgeKubeconfig");
const context = kubeconfig ? config.get("edgeContext") : config.require("edgeContext");
const edge = new Provider("edge", { kubeconfig, context });

// The same name in two clusters makes two objects. Only their logical names must differ.
const metadata = { name: "telemetry" };
const hubNamespace = new Namespace("hub", { metadata });
const edgeNamespace = new Namespace("edge", { metadata }, { provider: edge });

const collector = new Service("collector", {
  metadata: { namespace: hubNamespace.metadata.name },
  spec: { type: "LoadBalancer", ports: [{ port: 4317 }] },
});

// It reads the Service's status, so it waits until the load balancer has an address.
const address = collector.status.loadBalancer.ingress[0]!.apply(({ ip, hostname }) => ip ?? hostname, {
  declares: false,
});
const upstream = new ConfigMap(
  "upstream",
  { metadata: { namespace: edgeNamespace.metadata.name }, data: { address } },
  { provider: edge },
);

run({ name: "two-clusters", outputs: { address: upstream.data.address } });
