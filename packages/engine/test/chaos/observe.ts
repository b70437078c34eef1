import { api } from "@test-support/state";
import { KINDS } from "./kinds.cjs";
import type { Item, Spec } from "./specs";

const rootOf = (apiVersion: string) => `/${apiVersion === "v1" ? "api" : "apis"}/${apiVersion}`;

export const core = (namespace: string, rest: string) => `/api/v1/namespaces/${namespace}/${rest}`;

/** The objects of the random kinds in the stack's two namespaces, whatever labels they have. */
export async function liveItems(name: string): Promise<{ kind: string; live: any }[]> {
  const lists = [name, `${name}-inner`].flatMap((namespace) =>
    Object.entries<any>(KINDS).map(async ([kind, { apiVersion, plural }]) =>
      (await api("GET", `${rootOf(apiVersion)}/namespaces/${namespace}/${plural}`)).items.map((live) => ({
        kind,
        live,
      })),
    ),
  );
  return (await Promise.all(lists)).flat().filter(({ live }) => live.metadata.name.startsWith("item-"));
}

export async function secretValue(name: string, secret: string, key: string): Promise<string | undefined> {
  const live = await api("GET", core(name, `secrets/${secret}`));
  return live && atob(live.data[key]);
}

export const describeItem = ({ kind, namespace, name, value }: Omit<Item, "logicalName">) =>
  `${kind} ${namespace}/${name} ${value}`;

/** The cluster, in the terms of `declaredProperties`. */
export async function liveState(name: string) {
  const found = await liveItems(name);
  const nameOf = (uid: string) => found.find(({ live }) => live.metadata.uid === uid)?.live.metadata.name ?? uid;
  const group = `${name}.example.com`;
  const crd = await api("GET", `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/databases.${group}`);
  const served = crd?.status.conditions?.some(({ type, status }) => type === "Established" && status === "True");
  const database = served && (await api("GET", `/apis/${group}/v1/namespaces/${name}/databases/database`));
  const jobs = (await api("GET", `/apis/batch/v1/namespaces/${name}/jobs`)).items;
  const migration = jobs.find(({ metadata }) => metadata.name === "migrate");
  const [password, url] = [await secretValue(name, "generated", "password"), await secretValue(name, "derived", "url")];
  return {
    items: found
      .map(
        ({ kind, live }) =>
          describeItem({ kind, ...live.metadata, value: KINDS[kind].valueOf(live) }) +
          (live.metadata.deletionTimestamp ?? ""),
      )
      .sort(),
    reads: found.map(({ live: { metadata } }) => `${metadata.name} ${nameOf(metadata.annotations.reads)}`).sort(),
    inner: (await api("GET", `/api/v1/namespaces/${name}-inner`))?.status.phase,
    anchor: Boolean(await api("GET", core(name, "configmaps/anchor"))),
    derived: url && (url === `db://${password}@db` ? "current" : "stale"),
    budget: crd && (database?.spec?.budget ?? "only the CRD"),
    chart: (await api("GET", core(name, "configmaps/charted")))?.data.value,
    migrated: migration && (migration.status.succeeded ? migration.metadata.annotations.value : "unfinished"),
    otherJobs: jobs.filter((job) => job !== migration).map(({ metadata }) => metadata.name),
  };
}

/** What the cluster must be after a run of this program or, without one, after a destroy. */
export function declaredProperties(spec: Spec | undefined): Awaited<ReturnType<typeof liveState>> {
  const items = spec?.items ?? [];
  return {
    items: items.map(describeItem).sort(),
    reads: items.map(({ name, reads = "nothing" }) => `${name} ${reads}`).sort(),
    inner: spec?.namespaces[0] && "Active",
    anchor: Boolean(spec),
    derived: spec && "current",
    budget: spec?.budget,
    chart: spec?.chart,
    migrated: spec?.chart,
    otherJobs: [],
  };
}
