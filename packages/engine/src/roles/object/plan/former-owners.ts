import type { KubeObject } from "@keelson/cluster";
import { isArgoCd, isRestore } from "../../../model/managers";
import { owningHelmRelease } from "../../../model/owner";
import type { PlannedObject } from "./desired";

const LABEL_VALUE = /^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$/;

/** The command that drops a Helm release's record. Its parts come from annotations, which anyone may have written. */
function recordRemoval(live: KubeObject, context: string): string {
  const [release = "", namespace = ""] = [
    owningHelmRelease(live),
    live.metadata.annotations?.["meta.helm.sh/release-namespace"],
  ];
  if (!LABEL_VALUE.test(release) || !LABEL_VALUE.test(namespace))
    return "find its namespace with `helm list --all-namespaces`, and delete its Secrets there.";
  const quoted = /^[\w@%+=:,./-]+$/.test(context) ? context : `'${context.replaceAll("'", "'\\''")}'`;
  return `kubectl delete secret --context ${quoted} --namespace ${namespace} --selector owner=helm,name=${release}`;
}

/** Whether the plan retires the record of the release that an object belongs to. */
function retiresRecord({ planning, identity }: PlannedObject, live: KubeObject): boolean {
  const namespace = live.metadata.annotations?.["meta.helm.sh/release-namespace"];
  return planning.program
    .withRole("helm-records")
    .some(
      (node) =>
        node.identity.cluster === identity.cluster &&
        node.identity.namespace === namespace &&
        node.inputs.value.release === owningHelmRelease(live),
    );
}

/** What must be done so that a tool lets go of an object. Names in it come from the object, and are quoted only if plain. */
function remedyFor(manager: string, { metadata: { labels = {}, annotations = {} } }: KubeObject): string | undefined {
  const plain = (text: string | undefined, placeholder: string): string =>
    text && LABEL_VALUE.test(text) ? text : placeholder;
  const flux = (group: string): string =>
    `${plain(labels[`${group}.toolkit.fluxcd.io/name`], "NAME")} --namespace ${plain(labels[`${group}.toolkit.fluxcd.io/namespace`], "NAMESPACE")}`;
  if (isArgoCd(manager)) {
    const tracked =
      annotations["argocd.argoproj.io/tracking-id"]?.split(":")[0] ?? labels["argocd.argoproj.io/instance"];
    return (
      "Argo CD would undo changes to the objects that are adopted from it, or prune them. Delete their Application and " +
      `keep its objects: argocd app delete ${plain(tracked, "NAME")} --cascade=false. ` +
      "If it has others, turn off its automated sync first, and take these out of its source."
    );
  }
  if (manager === "kustomize-controller")
    return (
      "Flux would undo changes to the objects that are adopted from it, or prune them. Suspend their Kustomization: " +
      `flux suspend kustomization ${flux("kustomize")}. Then delete it, or set prune: false and take these out of its source before you resume it.`
    );
  if (manager === "helm-controller")
    return (
      "Flux would reinstall or uninstall the release whose objects are adopted from it. Suspend its HelmRelease: " +
      `flux suspend helmrelease ${flux("helm")}. Then delete that, while it is suspended.`
    );
  return isRestore(manager)
    ? "Of the objects that Velero has restored, the declared fields are taken over and the others stay. " +
        "Velero writes to them again only in a restore with --existing-resource-policy=update."
    : undefined;
}

/** Says what the tools that have managed an object may still do to it. */
export function warnOfFormerOwners(managed: PlannedObject, live: KubeObject): void {
  const { report } = managed.session;
  const release = owningHelmRelease(live);
  if (release && !retiresRecord(managed, live)) {
    report.warn(
      "helm-release",
      undefined,
      `\`helm uninstall ${release}\` would still delete the objects that are adopted from that release. ` +
        `Remove just its record: ${recordRemoval(live, managed.connection.context)}`,
    );
  }
  for (const { manager, subresource } of live.metadata.managedFields ?? []) {
    const remedy = subresource ? undefined : remedyFor(manager, live);
    if (remedy) report.warn("former-owner", undefined, remedy);
  }
}
