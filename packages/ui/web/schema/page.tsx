import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { Catalogue, ClusterKinds, KindView } from "../../src/api";
import { hrefWith } from "../address";
import { Badge } from "../parts/badges";
import { Search, Select, Tabs, tabsFor } from "../parts/controls";
import { Await, Empty } from "../parts/states";
import { useApi } from "../use-api";
import { Changes } from "./changes";
import { Description, Fields } from "./fields";
import { KindLists, idOf } from "./kinds";

function Kind({ view, query }: { view: KindView; query: URLSearchParams }): VNode {
  const { apiVersion, namespaced, release, since, removed, successor, field, history } = view;
  const tab = history && query.get("tab") === "history" ? "history" : "fields";
  return (
    <>
      <p class="facts">
        <code>{apiVersion}</code>
        <Badge tone="plain">{namespaced ? "namespaced" : "cluster-scoped"}</Badge>
        <Badge tone="plain">{release ? `Kubernetes ${release}` : "from the cluster's CRD"}</Badge>
        {since && <Badge tone="info">{`since ${since}`}</Badge>}
        {removed && (
          <Badge tone="bad" icon="warning">{`removed in ${removed}${successor ? `; use ${successor}` : ""}`}</Badge>
        )}
      </p>
      <Description {...field} />
      {history && <Tabs label="Views of the kind" tabs={tabsFor(["fields", "history"], tab)} />}
      {history && tab === "history" ? (
        <Changes history={history} />
      ) : (
        <Fields key={idOf(view)} root={field} query={query} />
      )}
    </>
  );
}

export function SchemaPage({ query }: { query: URLSearchParams }): VNode {
  const cluster = useApi<ClusterKinds>("schema/cluster", 60_000);
  const asked = query.get("release") ?? cluster.data?.version ?? "";
  const catalogue = useApi<Catalogue>(`schema?${new URLSearchParams({ release: asked })}`);
  const { version = asked, versions = [], kinds = [] } = catalogue.data ?? {};
  const id = query.get("kind");
  const kind = useApi<KindView>(
    id && version ? `schema/kind?${new URLSearchParams({ kind: id, release: version })}` : undefined,
  );
  const heading = useRef<HTMLHeadingElement>(null);
  // The next press of Tab then leads into the kind, and not to the next one of the list.
  useEffect(() => {
    if (id) heading.current!.focus();
  }, [id]);
  const options = versions.map((one): [string, string] => [
    one,
    `Kubernetes ${one}${one === cluster.data?.version ? " (this cluster)" : ""}`,
  ]);
  return (
    <div class={id ? "schema chosen" : "schema"}>
      <nav class="kinds" aria-label="Kinds">
        <Select label="Kubernetes version" name="release" value={version} options={options} />
        <Search label="Search kinds and fields" name="kinds" query={query} />
        <div class="scroll">
          {catalogue.error && <a href="#/schema">Go to the newest version</a>}
          <KindLists custom={cluster.data?.kinds ?? []} builtIn={kinds} query={query} version={version} />
          {cluster.error && !cluster.data && (
            <p class="muted" title={cluster.error}>
              The cluster's CRDs can't be read, so only built-in kinds are listed.
            </p>
          )}
        </div>
      </nav>
      <div class="scroll">
        <div class="page">
          <a class="back" href={hrefWith({ kind: undefined, field: undefined, q: undefined, tab: undefined })}>
            All kinds
          </a>
          <h1 ref={heading} tabIndex={-1}>
            {id?.split("/").at(-1) ?? "Schema"}
          </h1>
          {id ? (
            <Await what="the schema" from={kind}>
              {(view) => <Kind view={view} query={query} />}
            </Await>
          ) : (
            <Await what="the kinds" from={catalogue}>
              {() => (
                <Empty title="Choose a kind.">
                  You will see its fields, and what each Kubernetes version changed in them.
                </Empty>
              )}
            </Await>
          )}
        </div>
      </div>
    </div>
  );
}
