import * as k8s from "keelson";
import * as pulumi from "keelson";

const config = new pulumi.Config("app");
const size = config.get<"small" | "large">("size", { allowedValues: ["small", "large"] }) ?? "small";
const extra = config.getObject<{ labels: Record<string, string> }>("extra");
const password = config.getSecret("password") ?? pulumi.secret("none");

pulumi.runtime.registerStackTransformation((args) => {
  if (args.type !== "kubernetes:core/v1:ConfigMap") return undefined;
  args.props.metadata = { ...args.props.metadata, labels: { ...extra?.labels, size, stack: pulumi.getStack() } };
  return { props: args.props, opts: pulumi.mergeOptions(args.opts, { ignoreChanges: ["data.stamp"] }) };
});
const untyped = (args: any) => ({ props: args.props, opts: args.opts });
const transform: pulumi.ResourceTransform = async ({ props, opts }: pulumi.ResourceTransformArgs) => ({ props, opts });

const namespace = new k8s.core.v1.Namespace("apps", undefined, { protect: false });
const providerArgs: k8s.ProviderArgs = {
  context: config.get("context"),
  namespace: namespace.metadata.name,
  enableServerSideApply: true,
  suppressHelmHookWarnings: true,
};
const provider: pulumi.ProviderResource = new k8s.Provider("scoped", providerArgs);
const shared: pulumi.CustomResourceOptions = {
  provider,
  deleteBeforeReplace: true,
  additionalSecretOutputs: ["data"],
  replaceOnChanges: ["*"],
  transformations: [untyped],
  transforms: [transform],
  aliases: [
    { name: "old" },
    { parent: pulumi.rootStackResource },
    pulumi.createUrn("older", "kubernetes:core/v1:Secret"),
  ],
};
const secretArgs: k8s.core.v1.SecretArgs = { stringData: { password } };
const secret = new k8s.core.v1.Secret("credentials", secretArgs, shared);

class Loaded extends pulumi.ComponentResource<{ map: k8s.core.v1.ConfigMap }> {
  readonly id = "loaded";
  readonly mapName = pulumi.output(this.getData()).map.metadata.name;

  constructor(name: string, opts?: pulumi.ResourceOptions) {
    super("acme:index:Loaded", name, { name }, opts);
    if (!name) throw new pulumi.ResourceError("It needs a name.", this);
  }

  protected async initialize(args: pulumi.Inputs) {
    const text = await Promise.resolve("loaded");
    return { map: new k8s.core.v1.ConfigMap(`${args.name}-map`, { data: { text } }, { parent: this }) };
  }
}

const earlier: pulumi.Resource[] = [namespace, secret, provider];
const loaded = new Loaded("late", { dependsOn: pulumi.output(earlier) });
const group = new pulumi.ComponentResource("acme:index:Group", "group", {}, { providers: { k8s: provider } });

interface CertificateArgs extends k8s.apiextensions.CustomResourceArgs {
  spec: { secretName: pulumi.Input<string> };
}
class Certificate extends k8s.apiextensions.CustomResource {
  constructor(name: string, args: Pick<CertificateArgs, "spec" | "metadata">, opts?: pulumi.CustomResourceOptions) {
    super(name, { apiVersion: "cert-manager.io/v1", kind: "Certificate", ...args }, opts);
  }
}
const certificate = new Certificate(
  "tls",
  { spec: { secretName: secret.metadata.name } },
  { parent: group, dependsOn: [loaded, Promise.resolve(secret), pulumi.output(namespace)] },
);
new k8s.apps.v1.DeploymentPatch("dns", {
  metadata: { name: "coredns", namespace: "kube-system", annotations: { "pulumi.com/patchForce": "true" } },
  spec: { template: { spec: { containers: [{ name: "coredns", resources: { limits: { memory: "1Gi" } } }] } } },
});
const api = k8s.core.v1.Service.get("api", "default/kubernetes", { provider });
const platform = new pulumi.StackReference(`${pulumi.getOrganization()}/platform/${pulumi.getStack()}`);
void pulumi.log.info(`Deploying ${pulumi.getProject()}`, loaded, undefined, true);

export = async () => ({
  mapName: loaded.mapName,
  certificate: certificate.id,
  kind: certificate.getInputs().kind,
  port: api.spec.ports[0].port,
  domain: platform.requireOutput("domain") as pulumi.Output<string>,
  secrets: earlier.filter(k8s.core.v1.Secret.isInstance).map((each) => each.metadata.name),
  isSecret: await pulumi.isSecret(secret.data),
});
