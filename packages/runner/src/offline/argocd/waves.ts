import { getPath } from "@keelson/core";
import { type RenderedResource, reachableFrom } from "@keelson/engine";
import { ImplicitNeeds, isCustom, isExtension, isServer } from "./needs";
import { Schedule } from "./schedule";

export const WAVE = "argocd.argoproj.io/sync-wave";

const kindOf = ({ manifest }: RenderedResource): string => manifest?.kind ?? "";

const hookCount = ({ hooks }: RenderedResource): number =>
  hooks?.phase === "pre" || hooks?.phase === "post" ? hooks.hooks.length : 0;

/** Whether an object's health hangs on controllers and pods that can't be told from its manifest. */
const dependsOnMany = (resource: RenderedResource): boolean =>
  /^(Ingress|HorizontalPodAutoscaler|PodDisruptionBudget|PersistentVolumeClaim)$/.test(kindOf(resource)) ||
  getPath(resource.manifest, ["spec", "type"]) === "LoadBalancer";

/** Whether Argo CD may wait for a resource before it begins the next wave. */
const isAwaited = (resource: RenderedResource): boolean =>
  hookCount(resource) > 0 ||
  (resource.role === "object" &&
    (isCustom(resource) ||
      isServer(resource) ||
      dependsOnMany(resource) ||
      /^(Job|Pod|ReplicaSet|APIService)$/.test(kindOf(resource))));

function ownWave({ manifest }: RenderedResource): number[] {
  const text = manifest?.metadata.annotations?.[WAVE];
  return typeof text === "string" && /^[+-]?\d+$/.test(text) ? [Number(text)] : [];
}

/** Whether a phase of hooks needs no object but namespaces and CRDs, which Argo CD moves ahead by itself. */
function comesFirst(phase: RenderedResource, needsOf: (resource: RenderedResource) => RenderedResource[]): boolean {
  return [...reachableFrom([phase], needsOf)].every(
    (one) => one.role !== "object" || /^(Namespace|CustomResourceDefinition)$/.test(kindOf(one)),
  );
}

export interface Waves {
  wave(resource: RenderedResource): number;
  /** Argo CD's phase for a phase of hooks that runs during a sync. */
  syncPhase(resource: RenderedResource): "PreSync" | "Sync" | "PostSync";
  warnings: string[];
}

/**
 * Argo CD begins a wave only once the whole wave before is healthy, whereas `up` waits only along edges. So an object
 * must not come before anything that it needs, whether the program says so or not. There are three tiers:
 *
 * 1. What is healthy at once, in the order of its edges.
 * 2. The servers of operators and webhooks, with all that they need.
 * 3. The rest, in one wave, except for what waits for another object to be ready.
 */
export function assignWaves(resources: readonly RenderedResource[]): Waves {
  const schedule = new Schedule(new Map(resources.flatMap((one) => ownWave(one).map((wave) => [one, wave] as const))));
  const implicit = new ImplicitNeeds(resources);
  const [operators, servers, others] = [implicit.operators(), implicit.extensionServers(), implicit.others()];
  const served = new Set(servers.map(({ resource }) => resource));
  const preSync = new Set(
    resources.filter(
      (phase) =>
        phase.hooks?.phase === "pre" &&
        comesFirst(phase, (one) => [
          ...one.needs.map(({ resource }) => resource),
          ...(one === phase ? others.flatMap(({ resource, needed }) => (resource === phase ? needed : [])) : []),
        ]),
    ),
  );
  const span = (resource: RenderedResource): number =>
    resource.role === "object" ? 1 : preSync.has(resource) ? 0 : hookCount(resource);

  const warnings: string[] = [];
  const immediate = new Set<RenderedResource>();
  for (const resource of resources) {
    // `up` registers a webhook after everything else. Here it joins its server, which may not get ready without it.
    const needs = resource.needs.filter((need) => !served.has(resource) || need.strength === "ready");
    for (const { resource: needed, strength } of needs) {
      // A claim may not bind until its pod is there.
      const isBarrier =
        needed.role !== "object" ||
        immediate.has(needed) ||
        (strength === "ready" && kindOf(needed) !== "PersistentVolumeClaim");
      schedule.order(resource, needed, isBarrier ? span(needed) : 0);
    }
    const isPassed = !isAwaited(resource) || preSync.has(resource);
    if (isPassed && !served.has(resource) && needs.every((need) => immediate.has(need.resource)))
      immediate.add(resource);
  }
  for (const { resource, needed } of servers) {
    schedule.order(resource, needed, 0);
    schedule.order(needed, resource, 0);
  }
  // A custom resource is refused until its operator's webhook answers.
  for (const { resource, needed } of operators) schedule.order(resource, needed, 1);
  for (const { resource, needed } of others)
    if (isAwaited(resource) && !preSync.has(resource)) schedule.order(resource, needed, 0);

  const after = (some: Iterable<RenderedResource>): number =>
    [...some].reduce((most, one) => Math.max(most, ownWave(one).length > 0 ? 0 : schedule.wave(one) + span(one)), 0);
  const awaited = resources.filter((one) => isAwaited(one) && !immediate.has(one));
  const secondTier = after(immediate);
  for (const resource of awaited) schedule.raise(resource, secondTier);

  // A chart's other workloads and its hooks are parts of its operator.
  const roots = new Set([...operators, ...servers].map(({ needed }) => needed));
  const parents = new Set([...roots].flatMap(({ parent }) => parent ?? []));
  const parts = awaited.filter(
    (one) => roots.has(one) || (parents.has(one.parent ?? "") && (isServer(one) || hookCount(one) > 0)),
  );
  const platform = reachableFrom(parts, (one) => schedule.needsOf(one));
  const thirdTier = after(platform);
  for (const resource of awaited) if (!platform.has(resource)) schedule.raise(resource, thirdTier);

  const operated = new Set(operators.map(({ resource }) => resource));
  const hasUnknownOperator = (one: RenderedResource): boolean =>
    isCustom(one) &&
    !operated.has(one) &&
    one.needs.some(({ resource }) => kindOf(resource) === "CustomResourceDefinition");
  const last = after(resources.filter(({ role }) => role === "object")) - 1;
  for (const resource of awaited.toReversed())
    if (dependsOnMany(resource) || hasUnknownOperator(resource) || (isExtension(resource) && !served.has(resource)))
      schedule.postpone(resource, last);

  for (const resource of resources) {
    const [own] = ownWave(resource);
    if (own !== undefined && resource.needs.some((need) => schedule.wave(need.resource) > own))
      warnings.push(`${resource.describe()}: Its own sync wave, ${own}, puts it before something that it depends on.`);
  }
  const needed = reachableFrom(
    resources.filter(({ role }) => role === "object"),
    (one) => schedule.needsOf(one),
  );
  return {
    wave: (resource) => schedule.wave(resource),
    syncPhase(phase) {
      if (preSync.has(phase)) return "PreSync";
      return phase.hooks?.phase === "post" && !needed.has(phase) && !platform.has(phase) ? "PostSync" : "Sync";
    },
    warnings,
  };
}
