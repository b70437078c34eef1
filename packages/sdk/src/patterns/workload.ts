import {
  type ComponentResourceOptions,
  ComponentResource,
  type ConfigMap,
  type Input,
  KeelsonError,
  NetworkPolicy,
  Role,
  RoleBinding,
  type Secret,
  ServiceAccount,
  mergeOptions,
  output,
  type types,
} from "../index";
import type { WorkloadArgs } from "./args";
import { literalList } from "./literals";
import { Parts } from "./parts";
import { type Settings, placeSettings } from "./settings";

type Container = Omit<types.input.core.v1.Container, "name" | "volumeMounts">;

interface TemplateParts {
  container?: Container;
  pod?: Omit<types.input.core.v1.PodSpec, "containers">;
  mounts?: Settings["mounts"];
}

const HARDENED = {
  pod: { runAsNonRoot: true, seccompProfile: { type: "RuntimeDefault" } },
  container: { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } },
};

/** A list with the items that an override has for it. The component's own wiring stays. */
function extended<T>(own: Promise<T[]>, more: Input<Input<T>[] | undefined>): Input<T[] | undefined> {
  return own.then((items) =>
    more === undefined
      ? items.length > 0
        ? items
        : undefined
      : output(more).apply((added) => [...items, ...((added ?? []) as T[])], { declares: false }),
  ) as Input<T[] | undefined>;
}

/** What the five components share: one container, its settings and its account. */
export abstract class Workload extends ComponentResource {
  /** The labels that select the component's pods. */
  readonly selector: Record<string, string>;
  /** The component's ServiceAccount, if it has `permissions`. */
  readonly serviceAccount: ServiceAccount | undefined;
  readonly role: Role | undefined;
  readonly roleBinding: RoleBinding | undefined;
  /** The component's own network policy, and those that let it into the components that it uses. */
  readonly networkPolicies: NetworkPolicy[] = [];
  /** @internal The component's port, if only the components that use it may connect. */
  guardedPort: number | undefined;
  /** @internal */
  readonly parts: Parts;
  private readonly settings: Promise<Settings>;

  protected constructor(
    type: string,
    name: string,
    args: WorkloadArgs,
    opts?: ComponentResourceOptions,
    podSuffix?: string,
  ) {
    const { uses = [], after = [], permissions: rules } = args;
    super(`keelson:patterns:${type}`, name, {}, mergeOptions(opts, { dependsOn: [...uses, ...after] }));
    const parts = (this.parts = new Parts(this, name, args, podSuffix));
    this.selector = parts.selector;
    this.settings = placeSettings(parts);
    for (const used of new Set(uses))
      if (used instanceof Workload && used.guardedPort) this.enter(used, used.guardedPort);
    if (!rules) return;
    this.serviceAccount = parts.make("serviceAccount", ServiceAccount, {});
    this.role = parts.make("role", Role, { rules });
    const { name: account, namespace } = this.serviceAccount.metadata;
    this.roleBinding = parts.make("roleBinding", RoleBinding, {
      roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "Role", name: this.role.metadata.name },
      subjects: [{ kind: "ServiceAccount", name: account, namespace }],
    });
  }

  /** The component's ConfigMap, if it has `files` that are not secret. */
  get configMap(): Promise<ConfigMap | undefined> {
    return this.settings.then(({ configMap }) => configMap);
  }

  /** The component's Secret, if it has secret `env` or `files`. */
  get secret(): Promise<Secret | undefined> {
    return this.settings.then(({ secret }) => secret);
  }

  /** Keeps the program open for the objects that come late. It is called before the constructor has set any field. */
  protected override async initialize(): Promise<void> {
    await Promise.resolve();
    await this.settings;
  }

  /** @internal The resources that must be in place before the component's pods start. */
  protected get podOptions(): { dependsOn: (NetworkPolicy | RoleBinding)[] } {
    return { dependsOn: [...this.networkPolicies, ...(this.roleBinding ? [this.roleBinding] : [])] };
  }

  /** @internal */
  protected template({ container, pod, mounts = [] }: TemplateParts = {}): types.input.core.v1.PodTemplateSpec {
    const { parts, settings } = this;
    const { image, command, args, resources, hardened, user, overrides = {} } = parts.args;
    const identity = user === undefined ? undefined : { runAsUser: user, runAsGroup: user, fsGroup: user };
    const main = {
      ...parts.override("container", {
        name: parts.name,
        image,
        command: literalList(command, parts),
        args: literalList(args, parts),
        resources,
        ...container,
        securityContext: hardened ? HARDENED.container : undefined,
      }),
      env: extended(
        settings.then(({ env }) => env),
        overrides.container?.env as never,
      ),
      volumeMounts: extended(
        settings.then((own) => [...mounts, ...own.mounts]),
        overrides.container?.volumeMounts as never,
      ),
    };
    const spec = {
      ...parts.override("pod", {
        ...pod,
        serviceAccountName: this.serviceAccount?.metadata.name,
        securityContext: hardened ? { ...HARDENED.pod, ...identity } : identity,
      }),
      containers: overrides.pod?.containers
        ? extended(Promise.resolve([main]), overrides.pod.containers as never)
        : [main],
      volumes: extended(
        settings.then(({ volumes }) => volumes),
        overrides.pod?.volumes as never,
      ),
    };
    return { metadata: { labels: { ...parts.labels, ...parts.selector } }, spec: spec as types.input.core.v1.PodSpec };
  }

  /** Lets this component's pods into one that it uses. The network policy belongs in the namespace of the pods that it guards. */
  private enter(used: Workload, port: number): void {
    const { parts } = this;
    const [ours, theirs] = [parts.args.namespace, used.parts.args.namespace];
    if (theirs && !ours)
      throw new KeelsonError(
        `${parts.name} uses ${used.parts.name}, whose network policy must name its namespace. Give ${parts.name} a namespace.`,
      );
    const namespaceSelector =
      ours && ours !== theirs ? { matchLabels: { "kubernetes.io/metadata.name": ours } } : undefined;
    const ingress = [{ from: [{ podSelector: { matchLabels: this.selector }, namespaceSelector }], ports: [{ port }] }];
    const spec = { podSelector: { matchLabels: used.selector }, policyTypes: ["Ingress"], ingress };
    this.networkPolicies.push(
      parts.make(
        "networkPolicy",
        NetworkPolicy,
        { metadata: { namespace: theirs ?? null! }, spec },
        {},
        `${parts.name}-to-${used.parts.name}`,
      ),
    );
  }
}
