import { getDeclaration } from "./declare";
import { KeelsonError } from "./errors";
import { currentGraph } from "./graph";
import type { ID, ResourceOptions } from "./options";
import type { Output } from "./output";
import type { Input } from "./output-types";
import { Resource, fieldOutput } from "./resource";

type Setting<T> = Input<T | undefined>;

/** How to reach a cluster. What is left out is taken from the stack's own connection. */
export interface ProviderArgs {
  /** A kubeconfig's path, or its text. */
  kubeconfig?: Setting<string>;
  /** @default the kubeconfig's current context */
  context?: Setting<string>;
  /** The kubeconfig's cluster to use in place of the context's. */
  cluster?: Setting<string>;
  /** The namespace for objects that name no namespace. */
  namespace?: Setting<string>;
  /** Tells this cluster from others where the user may not read the `kube-system` namespace. */
  clusterIdentifier?: Setting<string>;
  /** Keelson always applies on the server. With `false` it forces conflicts, which client-side apply doesn't know. */
  enableServerSideApply?: Setting<boolean>;
  /** Sets the option `forceConflicts` for all the provider's resources. */
  enablePatchForce?: Setting<boolean>;
  /** Sets the option `adopt` for all the provider's resources. */
  upsertExistingObjects?: Setting<boolean>;
  /** A folder to which the provider's objects are written as files, in place of a cluster. */
  renderYamlToDirectory?: Setting<string>;
  /** Lets `renderYamlToDirectory` write Secrets and secret values, in plain text. @default false */
  renderSecrets?: Setting<boolean>;
  /** Always on: a file that is missing or changed is written again. */
  alwaysRender?: Setting<boolean>;
  /** If the provider's cluster doesn't answer, its resources are left as they are, and the run prunes nothing. */
  skipUpdateUnreachable?: Setting<boolean>;
  /** Keelson always updates ConfigMaps in place, so `false` gets a warning. */
  enableConfigMapMutable?: Setting<boolean>;
  /** Keelson always updates Secrets in place, so `false` gets a warning. */
  enableSecretMutable?: Setting<boolean>;
  /** Accepted with a warning: it has no effect. */
  suppressDeprecationWarnings?: Setting<boolean>;
  /** Accepted with a warning: it has no effect. */
  suppressHelmHookWarnings?: Setting<boolean>;
  /** Accepted with a warning. Use the command `forget`. */
  deleteUnreachable?: Setting<boolean>;
  /** Accepted with a warning. Use `--parallel`. */
  kubeClientSettings?: Setting<object>;
  /** Accepted with a warning. Use Helm's environment variables. */
  helmReleaseSettings?: Setting<object>;
}

const TYPE = "pulumi:providers:kubernetes";
const CONNECTION = ["kubeconfig", "context", "cluster", "namespace", "clusterIdentifier", "contextOrCluster"];
const EFFECTIVE = [
  "enableServerSideApply",
  "enablePatchForce",
  "upsertExistingObjects",
  "renderYamlToDirectory",
  "renderSecrets",
  "alwaysRender",
  "skipUpdateUnreachable",
];
const IN_PLACE = "It is updated in place, and the workloads that read it restart.";
/** The settings without effect, each with its harmless value and the warning for any other. */
const WITHOUT_EFFECT: Record<string, [harmless: boolean | undefined, remedy: string]> = {
  enableConfigMapMutable: [true, IN_PLACE],
  enableSecretMutable: [true, IN_PLACE],
  suppressDeprecationWarnings: [undefined, ""],
  suppressHelmHookWarnings: [undefined, ""],
  enableDryRun: [undefined, ""],
  enableReplaceCRD: [undefined, ""],
  deleteUnreachable: [false, "Drop the objects of a cluster that is gone with the command `forget`."],
  kubeClientSettings: [false, "Limit the requests with --parallel."],
  helmReleaseSettings: [false, "Set Helm's own environment variables."],
};

/** The settings of a Provider beside those that choose its cluster. */
export const PROVIDER_SETTINGS = [...EFFECTIVE, ...Object.keys(WITHOUT_EFFECT)];

/** The warning, if there is one, for a setting that Keelson accepts and doesn't act on. */
export function providerSettingNote(key: string, value: unknown): string | undefined {
  const [harmless, remedy] = (Object.hasOwn(WITHOUT_EFFECT, key) && WITHOUT_EFFECT[key]) || [];
  if (value == null || remedy === undefined || value === harmless) return undefined;
  return `The Provider setting ${key} has no effect. ${remedy}`.trim();
}

/** A connection to a cluster, for the `provider` option. */
export abstract class ProviderResource extends Resource {
  /** The provider's name. */
  get id(): Output<ID> {
    return fieldOutput(this, "id");
  }

  /** The provider's package, as in Pulumi. */
  getPackage(): string {
    return "kubernetes";
  }

  static override isInstance(value: unknown): value is ProviderResource {
    return getDeclaration(value)?.body.role === "provider";
  }
}

/** Another cluster, or another default namespace. Clusters are told apart by their identity, not their address. */
export class Provider extends ProviderResource {
  constructor(name: string, args: ProviderArgs = {}, opts?: ResourceOptions) {
    if (typeof name !== "string") throw new KeelsonError('A Provider needs a name: new Provider("east", { context }).');
    const graph = currentGraph();
    const given = Object.entries(args ?? {}).filter(([, value]) => value != null);
    for (const [key, value] of given) {
      if (!CONNECTION.includes(key) && !PROVIDER_SETTINGS.includes(key))
        throw new KeelsonError(
          `Provider ${name}: ${key} is not an argument. It takes ${[...CONNECTION.slice(0, -1), ...EFFECTIVE].join(", ")}.`,
        );
      const note = providerSettingNote(key, value);
      if (note) graph.warnOnce(note);
    }
    const props = { ...graph.defaults?.args(TYPE), ...Object.fromEntries(given) };
    super(TYPE, name, props, opts, { body: { role: "provider" } });
  }
}
