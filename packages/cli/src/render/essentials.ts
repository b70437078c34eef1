import { type Path, getField, getPath, isRecord } from "@keelson/core";
import { type Step, groupBy } from "@keelson/engine";
import { inline } from "./values";

/** The facts that a reviewer wants first about a new object, as values by label. */
export type Essentials = Map<string, string[]>;

/** The values at a path, in which `*` is each item of a list. */
function all(value: unknown, path: Path, from = 0): unknown[] {
  const step = path[from];
  if (value == null) return [];
  if (step === undefined) return [value];
  return step === "*"
    ? [value].flat().flatMap((item) => all(item, path, from + 1))
    : all(getField(value, step), path, from + 1);
}

const at = (value: unknown, path: string): unknown[] => all(value, path.split("."));
const word = (value: unknown): string =>
  typeof value === "string" && /^\S+$/.test(value) ? inline(value).replace(/^"(.*)"$/, "$1") : inline(value);
const words = (value: unknown, ...paths: string[]): string[] => paths.flatMap((path) => at(value, path)).map(word);

/** The manifest that a step creates, masked. */
export const createdManifest = ({ op, patch: [first] }: Step): unknown =>
  op === "create" && first?.path === "" ? first.value : undefined;

function privilegesOf(pod: unknown, containers: unknown[]): string[] {
  const contexts = [pod, ...containers].flatMap((one) => at(one, "securityContext"));
  const isSet = (holders: unknown[], field: string, value: unknown = true): boolean =>
    holders.some((one) => getField(one, field) === value);
  return [
    ...["privileged", "allowPrivilegeEscalation"].filter((field) => isSet(contexts, field)),
    ...(isSet(contexts, "runAsUser", 0) ? ["root"] : []),
    ...["hostNetwork", "hostPID", "hostIPC"].filter((field) => isSet([pod], field)),
    ...words(contexts, "*.capabilities.add.*").map((name) => `+${name}`),
    ...words(pod, "volumes.*.hostPath.path").map((path) => `hostPath ${path}`),
    ...words(containers, "*.ports.*.hostPort").map((port) => `hostPort ${port}`),
  ];
}

function servicePort(port: unknown): string {
  const [own, target, node] = ["port", "targetPort", "nodePort"].map((field) => words(port, field)[0]);
  return `${own}${target && target !== own ? `→${target}` : ""}${node ? ` (node ${node})` : ""}`;
}

const describeRule = (rule: unknown): string =>
  `${words(rule, "verbs.*").join("/")} on ${words(rule, "resources.*", "nonResourceURLs.*").join("/")}`;

export function findEssentials(manifest: unknown): Essentials {
  const kind = getField(manifest, "kind");
  if (kind === "ConfigMap" || kind === "Secret") {
    const keys = ["data", "binaryData"]
      .flatMap((field) => at(manifest, field))
      .filter(isRecord)
      .flatMap(Object.keys);
    return new Map(keys.length > 0 ? [["keys", keys.map(word)]] : []);
  }
  const [pod] = ["spec.template.spec", "spec.jobTemplate.spec.template.spec", "spec"]
    .flatMap((path) => at(manifest, path))
    .filter((spec) => getField(spec, "containers"));
  const containers = [...at(pod, "containers.*"), ...at(pod, "initContainers.*")];
  const facts: Record<string, string[]> = {
    privileges: privilegesOf(pod, containers),
    image: [...words(containers, "*.image"), ...words(manifest, "spec.image").filter((one) => !one.startsWith("{"))],
    replicas: [
      ...words(manifest, "spec.replicas"),
      ...words(manifest, "spec.maxReplicas").map((most) => `${words(manifest, "spec.minReplicas")[0] ?? 1} to ${most}`),
    ],
    schedule: words(manifest, "spec.schedule"),
    type: kind === "Service" ? words(manifest, "spec.type") : [],
    ports:
      kind === "Service"
        ? at(manifest, "spec.ports.*").map(servicePort)
        : [...words(containers, "*.ports.*.containerPort"), ...words(manifest, "spec.listeners.*.port")],
    hosts: words(
      manifest,
      "spec.rules.*.host",
      "spec.hostnames.*",
      "spec.listeners.*.hostname",
      "spec.dnsNames.*",
      "spec.externalName",
      "spec.externalIPs.*",
    ),
    storage: words(
      manifest,
      "spec.resources.requests.storage",
      "spec.capacity.storage",
      "spec.volumeClaimTemplates.*.spec.resources.requests.storage",
    ),
    account: words(pod, "serviceAccountName"),
    allows: /Role$/.test(String(kind)) ? at(manifest, "rules.*").map(describeRule) : [],
    role: at(manifest, "roleRef").map((role) => words(role, "kind", "name").join(" ")),
    webhooks: getPath(manifest, ["webhooks"]) ? words(manifest, "webhooks.*.name") : [],
  };
  return new Map(Object.entries(facts).filter(([, values]) => values.length > 0));
}

const MOST_VALUES = 6;

/** The essentials of one object, or of several that are shown together: `image: nginx:1.28`, and so on. */
export function describeEssentials(manifests: readonly unknown[]): { label: string; text: string }[] {
  const found = groupBy(
    manifests.flatMap((manifest) => [...findEssentials(manifest)]),
    ([label]) => label,
  );
  return [...found].map(([label, lists]) => {
    const values = [...new Set(lists.flatMap(([, own]) => own))].slice(0, 1000);
    const shown = label === "privileges" ? values : values.slice(0, MOST_VALUES);
    return { label, text: `${label}: ${shown.join(", ")}${values.length > shown.length ? ", …" : ""}` };
  });
}
