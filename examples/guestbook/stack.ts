// A guestbook of three tiers, each an instance of one component.
//
//   npx keelson up examples/guestbook/stack.ts --sandbox --config replicas=2
import { ComponentResource, type ComponentResourceOptions, Config, Deployment, type Input } from "keelson";
import { Namespace, type Output, Service, interpolate, run } from "keelson";

interface TierArgs {
  namespace: Input<string>;
  image: string;
  port: number;
  replicas?: number;
  args?: Input<string>[];
  env?: Record<string, Input<string>>;
  /** Gives the tier a load balancer. */
  exposed?: boolean;
}

/** A Deployment, and the Service in front of it. */
class Tier extends ComponentResource {
  readonly service: Service;
  readonly host: Output<string>;

  constructor(name: string, args: TierArgs, opts?: ComponentResourceOptions) {
    super("guestbook:index:Tier", name, args, opts);
    const metadata = { namespace: args.namespace };
    const labels = { app: name };
    const container = {
      name,
      image: args.image,
      args: args.args,
      env: Object.entries(args.env ?? {}).map(([name, value]) => ({ name, value })),
      ports: [{ containerPort: args.port }],
      resources: { requests: { cpu: "100m", memory: "100Mi" } },
    };
    const template = { metadata: { labels }, spec: { containers: [container] } };
    const spec = { replicas: args.replicas ?? 1, selector: { matchLabels: labels }, template };
    new Deployment(name, { metadata, spec }, { parent: this });

    const type = args.exposed ? "LoadBalancer" : "ClusterIP";
    const ports = [{ port: args.port }];
    this.service = new Service(name, { metadata, spec: { type, selector: labels, ports } }, { parent: this });
    this.host = this.service.metadata.name;
    this.registerOutputs({ host: this.host });
  }
}

const namespace = new Namespace("guestbook").metadata.name;
const redis = { namespace, image: "redis:7", port: 6379 };
const leader = new Tier("redis-leader", redis);
const follower = new Tier("redis-follower", { ...redis, args: ["--replicaof", leader.host, "6379"] });
const frontend = new Tier(
  "frontend",
  {
    namespace,
    image: "us-docker.pkg.dev/google-samples/containers/gke/gb-frontend:v5",
    port: 80,
    replicas: new Config().getNumber("replicas", { min: 1 }) ?? 1,
    env: { GET_HOSTS_FROM: "dns" },
    exposed: true,
  },
  // Everything in both tiers must be ready before the frontend starts.
  { dependsOn: [leader, follower] },
);

const address = frontend.service.status.loadBalancer.ingress[0]!.apply(({ ip, hostname }) => ip ?? hostname, {
  declares: false,
});

run({ name: "guestbook", outputs: { url: interpolate`http://${address}` } });
