// What keeps a container from starting, in the kubelet's own words, since tools match on them.
import type { Cluster } from "@keelson/cluster";
import { KINDS } from "./api";
import type { Container, Pod, Reference } from "./pod-types";

type Source = "ConfigMap" | "Secret";

const HOST = /^(?:[a-zA-Z0-9](?:[a-zA-Z0-9.-]*[a-zA-Z0-9])?|\[[0-9a-fA-F:]+\])(?::\d+)?\//;
const COMPONENT = String.raw`[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*`;
const REPOSITORY = new RegExp(
  String.raw`^${COMPONENT}(?:/${COMPONENT})*(?::\w[\w.-]{0,127})?(?:@sha(?:256|384|512):[0-9a-f]{64,128})?$`,
);

export function imageNameProblem(image: string): string | undefined {
  const isValid = (name: string): boolean => REPOSITORY.test(name.replace(HOST, ""));
  if (isValid(image)) return undefined;
  const cause = `invalid reference format${isValid(image.toLowerCase()) ? ": repository name must be lowercase" : ""}`;
  return `Failed to apply default image tag "${image}": couldn't parse image name "${image}": ${cause}`;
}

export async function environmentProblem(
  cluster: Cluster,
  pod: Pod,
  container: Container,
): Promise<string | undefined> {
  const references = [
    ...(container.envFrom ?? []).map(({ configMapRef, secretRef }) => [configMapRef, secretRef]),
    ...(container.env ?? []).map(({ valueFrom }) => [valueFrom?.configMapKeyRef, valueFrom?.secretKeyRef]),
  ];
  for (const [configMap, secret] of references) {
    const problem = await check(cluster, pod, configMap ? "ConfigMap" : "Secret", configMap ?? secret);
    if (problem) return problem;
  }
  return undefined;
}

export async function mountProblem(cluster: Cluster, pod: Pod): Promise<string | undefined> {
  const containers = [...(pod.spec.initContainers ?? []), ...pod.spec.containers];
  const mounted = new Set(containers.flatMap(({ volumeMounts = [] }) => volumeMounts.map(({ name }) => name)));
  for (const volume of pod.spec.volumes ?? []) {
    // Every pod has the account's volume, whose source the control plane itself provides.
    if (!mounted.has(volume.name) || volume.name.startsWith("kube-api-access-")) continue;
    for (const { configMap, secret } of volume.projected?.sources ?? [volume]) {
      const problem = await check(cluster, pod, configMap ? "ConfigMap" : "Secret", configMap ?? secret);
      if (problem) return `MountVolume.SetUp failed for volume "${volume.name}" : ${problem}`;
    }
  }
  return undefined;
}

async function check(
  cluster: Cluster,
  pod: Pod,
  kind: Source,
  reference: Reference | undefined,
): Promise<string | undefined> {
  if (!reference || reference.optional) return undefined;
  const { namespace } = pod.metadata;
  const name = reference.name ?? reference.secretName ?? "";
  const source = await cluster.get({ resource: KINDS[kind], namespace, name }).catch(() => undefined);
  if (!source) return `${kind.toLowerCase()} "${name}" not found`;
  const keys = new Set(Object.keys({ ...(source.data as object), ...(source.binaryData as object) }));
  if (reference.key && !keys.has(reference.key))
    return `couldn't find key ${reference.key} in ${kind} ${namespace}/${name}`;
  const item = reference.items?.find(({ key }) => !keys.has(key));
  return (
    item &&
    `${kind === "Secret" ? "references non-existent secret" : "configmap references non-existent config"} key: ${item.key}`
  );
}
