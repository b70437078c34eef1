import { createHash } from "node:crypto";
import { ConfigMap, Deployment, Namespace, Secret, Service, rbac } from "keelson";
import { workload } from "./support";

/** Choices that depend on nothing but the seed. */
export function dice(seed: string) {
  let count = 0;
  const fraction = () => createHash("sha256").update(`${seed}/${count++}`).digest().readUInt32BE() / 2 ** 32;
  const below = (limit: number) => Math.floor(fraction() * limit);
  return {
    below,
    chance: (probability: number) => fraction() < probability,
    pick: <T>(items: readonly T[]) => items[below(items.length)]!,
  };
}
type Dice = ReturnType<typeof dice>;

interface Kind {
  api: string;
  plural: string;
  type: new (name: string, args: any, options: any) => { metadata: any };
  fields(value: string): object;
  valueOf(live: any): string;
}

const rbacGroup = "rbac.authorization.k8s.io";

/** A new value updates some of these in place, and replaces the others. */
export const KINDS: Record<string, Kind> = {
  plain: {
    ...{ api: "/api/v1", plural: "configmaps", type: ConfigMap },
    fields: (value) => ({ data: { [value]: "x" } }),
    valueOf: (live) => Object.keys(live.data).join(),
  },
  frozen: {
    ...{ api: "/api/v1", plural: "secrets", type: Secret },
    fields: (value) => ({ immutable: true, stringData: { value: `secret-${value}` } }),
    valueOf: (live) => atob(live.data.value).slice("secret-".length),
  },
  service: {
    ...{ api: "/api/v1", plural: "services", type: Service },
    fields: (value) => ({ spec: { ports: [{ name: value, port: 80 }] } }),
    valueOf: (live) => live.spec.ports.map(({ name }: any) => name).join(),
  },
  workload: {
    ...{ api: "/apis/apps/v1", plural: "deployments", type: Deployment },
    // The selector, which can't change, does so with every other value.
    fields: (value) => ({ spec: workload(`app-${Number(value.slice(1)) >> 1}`, { args: [value] }, { replicas: 1 }) }),
    valueOf: (live) => live.spec.template.spec.containers.flatMap(({ args }: any) => args).join(),
  },
  binding: {
    ...{ api: `/apis/${rbacGroup}/v1`, plural: "rolebindings", type: rbac.v1.RoleBinding },
    fields: (value) => ({ roleRef: { apiGroup: rbacGroup, kind: "Role", name: value } }),
    valueOf: (live) => live.roleRef.name,
  },
};

/** One object of a program. */
export interface Item {
  kind: string;
  name: string;
  logicalName: string;
  namespace: string;
  value: string;
  /** The names of earlier items: one that it waits for, and one whose UID it carries in an annotation. */
  dependsOn?: string;
  reads?: string;
}

/** The next program: some objects go, change, get another name or namespace, or are new; and the edges are drawn anew. */
export function mutate(items: readonly Item[], namespaces: readonly string[], { below, chance, pick }: Dice): Item[] {
  // With so few names, one that has left comes back while its old object may still be there.
  const name = () => `item-${below(8)}`;
  const value = () => `v${below(4)}`;
  const kept = items
    .filter(() => !chance(0.2))
    .map((item) => ({
      ...item,
      ...(chance(0.4) && { value: value() }),
      ...(chance(0.15) && { name: name() }),
      ...(chance(0.15) && { logicalName: `renamed-${below(1e6)}` }),
      ...((chance(0.1) || !namespaces.includes(item.namespace)) && { namespace: pick(namespaces) }),
    }));
  const added = Array.from({ length: 1 + below(3) }, () => ({
    kind: pick(Object.keys(KINDS)),
    name: name(),
    logicalName: `new-${below(1e6)}`,
    namespace: pick(namespaces),
    value: value(),
  }));
  const unique = [...new Map([...added, ...kept].map((item) => [item.name, item])).values()];
  if (chance(0.3)) unique.reverse();
  const earlier = (index: number) => (index > 0 && chance(0.3) ? unique[below(index)]!.name : undefined);
  return unique.map((item, index) => ({ ...item, dependsOn: earlier(index), reads: earlier(index) }));
}

/** Declares the items, and the namespaces that are the program's own. */
export function declare(items: readonly Item[], namespaces: readonly string[]): void {
  for (const name of namespaces) new Namespace(name);
  const made = new Map<string | undefined, { metadata: any }>();
  for (const { kind, name, logicalName, namespace, value, dependsOn, reads } of items) {
    const metadata = { name, namespace, annotations: { reads: made.get(reads)?.metadata.uid ?? "nothing" } };
    const { type, fields } = KINDS[kind]!;
    made.set(name, new type(logicalName, { metadata, ...fields(value) }, { dependsOn: made.get(dependsOn) }));
  }
}
