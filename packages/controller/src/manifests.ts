import { createHash } from "node:crypto";
import type { KubeObject } from "@keelson/cluster";
import { Owner } from "@keelson/engine";
import { type Scope, electionName } from "./scope";

export interface Installation extends Scope {
  /** Tells this installation from others in the cluster. */
  stack: string;
  image?: string | undefined;
  replicas?: number | undefined;
  /** The only service accounts that the controller may act as. @default any */
  serviceAccounts?: readonly string[] | undefined;
}

/** The name of the stack that an installation is. */
export const STACK_NAME = "keelson-controller";
const DEFAULT_IMAGE = "node:24-alpine";
const PORT = 8080;
const RBAC = "rbac.authorization.k8s.io";

type Rule = { apiGroups: string[]; resources: string[]; verbs: string[]; resourceNames?: readonly string[] };

/** What the controller may do where stacks have their state. All else it does as their service accounts. */
const stackRules = ({ serviceAccounts }: Installation): Rule[] => [
  { apiGroups: [""], resources: ["configmaps"], verbs: ["list", "watch"] },
  { apiGroups: [""], resources: ["events"], verbs: ["create"] },
  {
    apiGroups: [""],
    resources: ["serviceaccounts"],
    verbs: ["impersonate"],
    ...(serviceAccounts?.length && { resourceNames: serviceAccounts }),
  },
];

/** A right to create can't be limited to a name. */
function leaseRules(installation: Installation): Rule[] {
  const { name, stack } = electionName(installation);
  const leases = { apiGroups: ["coordination.k8s.io"], resources: ["leases"] };
  return [
    { ...leases, verbs: ["create"] },
    {
      ...leases,
      verbs: ["get", "update", "delete"],
      resourceNames: [new Owner(installation.namespace, name, stack).stateName],
    },
  ];
}

function podSpec(name: string, installation: Installation, configMaps: readonly string[]): object {
  const { namespace, shard, watchNamespaces = [], image = DEFAULT_IMAGE } = installation;
  const args = [
    `--namespace=${namespace}`,
    `--port=${PORT}`,
    ...(shard ? [`--shard=${shard}`] : []),
    ...watchNamespaces.map((one) => `--watch-namespace=${one}`),
  ];
  const probe = (path: string, more: object): object => ({
    httpGet: { path, port: "metrics" },
    timeoutSeconds: 10,
    ...more,
  });
  const container = {
    ...{ name: "controller", image, command: ["node", "/keelson/main.js"], args },
    ports: [{ name: "metrics", containerPort: PORT }],
    readinessProbe: probe("/readyz", { periodSeconds: 2 }),
    livenessProbe: probe("/healthz", { periodSeconds: 20, initialDelaySeconds: 10 }),
    resources: { requests: { cpu: "50m", memory: "128Mi" }, limits: { memory: "1Gi" } },
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ["ALL"] } },
    volumeMounts: [{ name: "code", mountPath: "/keelson", readOnly: true }],
  };
  return {
    serviceAccountName: name,
    enableServiceLinks: false,
    nodeSelector: { "kubernetes.io/os": "linux" },
    securityContext: {
      runAsNonRoot: true,
      runAsUser: 65532,
      runAsGroup: 65532,
      seccompProfile: { type: "RuntimeDefault" },
    },
    containers: [container],
    volumes: [{ name: "code", projected: { sources: configMaps.map((one) => ({ configMap: { name: one } })) } }],
  };
}

/**
 * The objects of one installation, in the order in which they are applied. The Deployment is last.
 * @param files the controller's code
 */
export function controllerManifests(installation: Installation, files: ReadonlyMap<string, Buffer>): KubeObject[] {
  const { namespace, stack, watchNamespaces = [], replicas = 1 } = installation;
  const name = stack === "default" ? STACK_NAME : `${STACK_NAME}-${stack}`;
  const labels = { "app.kubernetes.io/name": STACK_NAME, "app.kubernetes.io/instance": name };
  const object = (
    apiVersion: string,
    kind: string,
    place: { name: string; namespace?: string | undefined },
    fields: object = {},
  ): KubeObject => ({
    apiVersion,
    kind,
    metadata: { name: place.name, ...(place.namespace && { namespace: place.namespace }), labels },
    ...fields,
  });
  const grant = (place: { name: string; namespace?: string | undefined }, rules: Rule[]): KubeObject[] => {
    const kind = place.namespace ? "Role" : "ClusterRole";
    const binding = {
      roleRef: { apiGroup: RBAC, kind, name: place.name },
      subjects: [{ kind: "ServiceAccount", name, namespace }],
    };
    return [object(`${RBAC}/v1`, kind, place, { rules }), object(`${RBAC}/v1`, `${kind}Binding`, place, binding)];
  };
  const code = [...files].map(([file, content], index) =>
    object(
      "v1",
      "ConfigMap",
      { name: `${name}-code-${index}`, namespace },
      { binaryData: { [file]: content.toString("base64") } },
    ),
  );
  // A new version of the code restarts the pods, whichever tool applies it.
  const digest = createHash("sha256")
    .update(Buffer.concat([...files.values()]))
    .digest("hex")
    .slice(0, 16);
  const annotations = { "keelson/code": digest, "prometheus.io/scrape": "true", "prometheus.io/port": String(PORT) };
  const template = {
    metadata: { labels, annotations },
    spec: podSpec(
      name,
      installation,
      code.map(({ metadata }) => metadata.name),
    ),
  };
  const places = watchNamespaces.length > 0 ? [...new Set(watchNamespaces)] : [undefined];
  return [
    object("v1", "ServiceAccount", { name, namespace }),
    ...places.flatMap((place) => grant({ name, namespace: place }, stackRules(installation))),
    ...grant({ name: `${name}-leader`, namespace }, leaseRules(installation)),
    ...code,
    object(
      "v1",
      "Service",
      { name, namespace },
      { spec: { selector: labels, ports: [{ name: "metrics", port: PORT, targetPort: "metrics" }] } },
    ),
    object(
      "apps/v1",
      "Deployment",
      { name, namespace },
      { spec: { replicas, selector: { matchLabels: labels }, template } },
    ),
  ];
}
