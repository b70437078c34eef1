import { declarationOf } from "./declare";
import { KeelsonError, unsupported } from "./errors";
import type { ID, ResourceOptions } from "./options";
import type { Output } from "./output";
import type { Input } from "./output-types";
import { Resource, fieldOf } from "./resource";

/** How to reach a cluster. What is left out is taken from the stack's own connection. */
export interface ProviderArgs {
  /** A kubeconfig's path, or its text. */
  kubeconfig?: Input<string>;
  /** @default the kubeconfig's current context */
  context?: Input<string>;
  /** The kubeconfig's cluster to use in place of the context's. */
  cluster?: Input<string>;
  /** For objects that name no namespace. */
  namespace?: Input<string>;
  /** Tells this cluster from others where the user may not read the `kube-system` namespace. */
  clusterIdentifier?: Input<string>;
  /** Keelson always applies on the server, so only `true` is accepted. */
  enableServerSideApply?: true;
  /** Keelson always updates ConfigMaps in place, so only `true` is accepted. */
  enableConfigMapMutable?: true;
  /** Keelson always updates Secrets in place, so only `true` is accepted. */
  enableSecretMutable?: true;
}

const CONNECTION = ["kubeconfig", "context", "cluster", "namespace", "clusterIdentifier", "contextOrCluster"];
const ALWAYS_ON = ["enableServerSideApply", "enableConfigMapMutable", "enableSecretMutable"];
const REMEDIES: Record<string, string> = {
  renderYamlToDirectory: "Use the command `render --out DIR`.",
  deleteUnreachable: "Drop the objects of a cluster that is gone with the command `forget`.",
  skipUpdateUnreachable: "Leave a cluster out of a run with --target.",
};

/** A connection to a cluster, for the `provider` option. */
export abstract class ProviderResource extends Resource {
  /** The provider's name. */
  get id(): Output<ID> {
    return fieldOf(this, "id");
  }

  static override isInstance(value: unknown): value is ProviderResource {
    return declarationOf(value)?.body.role === "provider";
  }
}

/** Another cluster, or another default namespace. Clusters are told apart by their identity, not their address. */
export class Provider extends ProviderResource {
  constructor(name: string, args: ProviderArgs = {}, opts?: ResourceOptions) {
    if (typeof name !== "string") throw new KeelsonError('A Provider needs a name: new Provider("east", { context }).');
    for (const [key, value] of Object.entries(args)) {
      if (value === undefined || CONNECTION.includes(key) || (ALWAYS_ON.includes(key) && value === true)) continue;
      const setting = ALWAYS_ON.includes(key) ? `${key}: false` : key;
      throw unsupported(`Provider ${name}: ${setting}`, REMEDIES[key] ?? "Remove it.");
    }
    super("pulumi:providers:kubernetes", name, { ...args }, opts, { body: { role: "provider" } });
  }
}
