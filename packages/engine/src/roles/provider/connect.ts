import { type Connection, type Fields, containsUnknown } from "@keelson/core";
import { memo } from "../../model/collections";
import { DiagnosticError } from "../../model/errors";
import { HOME } from "../../model/identity";
import { shortHash } from "../../model/owner";
import type { Draft, Placement, ResolveContext } from "../../pipeline/resolve/draft";
import type { Session } from "../../session/session";
import { defaultProviderSetting, providerDemand } from "./pulumi-settings";

const ROUTE = ["kubeconfig", "context", "cluster", "contextOrCluster"] as const;

/** What a provider's settings mean for its resources. */
function providerPlacement(
  setting: (name: string) => unknown,
): Pick<Placement, "forceConflicts" | "adopt" | "renderTo" | "renderSecrets"> {
  const renderTo = setting("renderYamlToDirectory") || undefined;
  if (renderTo !== undefined && typeof renderTo !== "string")
    throw new DiagnosticError("invalid-argument", "renderYamlToDirectory must be the path of a folder.");
  return {
    // Client-side apply knows no conflicts.
    forceConflicts: setting("enablePatchForce") === true || setting("enableServerSideApply") === false,
    adopt: setting("upsertExistingObjects") === true,
    renderTo,
    renderSecrets: setting("renderSecrets") === true,
  };
}

/** What stands for the identity of a context's cluster, where no cluster can be asked. */
export const offlineIdentity = (context = ""): string => shortHash(context);

const offlineClusters = new WeakMap<ResolveContext, Map<string, string>>();

/** Offline no cluster can be asked who it is, so each distinct connection is taken to lead to a cluster of its own. */
function offlineCluster(urn: string, inputs: Fields, context: ResolveContext): string {
  const route = ROUTE.map((key) => inputs[key]);
  if (route.every((part) => part == null)) return HOME;
  const { context: name } = inputs;
  if (typeof name === "string" && route.filter((part) => part != null).length === 1) return offlineIdentity(name);
  const clusters = memo(offlineClusters, context, () => new Map<string, string>());
  return containsUnknown(route) ? urn : memo(clusters, JSON.stringify(route), () => urn);
}

/** Leads a Provider to its cluster. */
export async function connectProvider(draft: Draft, inputs: Fields, context: ResolveContext): Promise<Placement> {
  const { urn, id } = draft;
  const { session, namespace, report } = context;
  const settings: Connection = { ownNamespace: inputs.ownNamespace === true };
  for (const key of [...ROUTE, "namespace", "clusterIdentifier"] as const) {
    const value = inputs[key];
    if (typeof value === "string") settings[key] = value;
    else if (value != null && !containsUnknown(value))
      throw new DiagnosticError(
        "invalid-argument",
        `Its ${key} must be a string${key === "kubeconfig" ? ": a path, or the text" : ""}.`,
      );
  }
  const effects = session ? providerPlacement((name) => inputs[name]) : {};
  const lacking = (["kubeconfig", "context"] as const).find((key) => !settings[key]);
  if (session && lacking && defaultProviderSetting(session, "strictMode"))
    throw new DiagnosticError(
      "no-provider",
      `The config value kubernetes:strictMode demands a ${lacking} of every Provider.`,
    );
  const skipped =
    session &&
    inputs.skipUpdateUnreachable === true &&
    !effects.renderTo &&
    !(await session.connections.answers(settings));
  if (skipped)
    report.warn(
      "unreachable-skipped",
      draft,
      "Its cluster doesn't answer, so its resources are left as they are, and nothing is pruned.",
    );
  if (skipped || effects.renderTo) {
    const cluster = skipped ? urn : HOME;
    return {
      ...effects,
      skipped,
      connectionKey: HOME,
      cluster,
      namespace: settings.namespace ?? namespace,
      namespaceFromRun: false,
      routed: false,
    };
  }
  const connection = await session?.connections.open(`${urn}#${id}`, settings);
  return {
    ...effects,
    connectionKey: connection?.key ?? urn,
    cluster: connection?.id ?? offlineCluster(urn, inputs, context),
    namespace: connection?.namespace ?? settings.namespace ?? namespace,
    namespaceFromRun: settings.namespace === undefined,
    routed: ROUTE.some((key) => settings[key] !== undefined),
  };
}

/** What the stack's config says of the default provider. */
export function defaultPlacement(session: Session): Partial<Placement> {
  return { ...providerPlacement((name) => defaultProviderSetting(session, name)), ruledOutBy: providerDemand(session) };
}
