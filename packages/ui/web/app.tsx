import { type VNode, render } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { SiteFacts } from "../src/api";
import { type Address, useAddress } from "./address";
import { Tabs } from "./parts/controls";
import { Await, Empty } from "./parts/states";
import { PlanPage } from "./plan/page";
import { RepositoryPage } from "./repository/page";
import { SchemaPage } from "./schema/page";
import { StackPage } from "./stack/page";
import { StacksPage } from "./stacks";
import { useApi } from "./use-api";
import "./styles/base.css";
import "./styles/parts.css";
import "./styles/graph.css";
import "./styles/schema.css";
import "./styles/narrow.css";

function ThemeChoice(): VNode {
  const [theme, setTheme] = useState(localStorage.getItem("theme") ?? "light dark");
  useEffect(() => {
    document.documentElement.style.colorScheme = theme;
    localStorage.setItem("theme", theme);
  }, [theme]);
  return (
    <select aria-label="Theme" value={theme} onChange={({ currentTarget }) => setTheme(currentTarget.value)}>
      <option value="light dark">System theme</option>
      <option value="light">Light</option>
      <option value="dark">Dark</option>
    </select>
  );
}

function Page({ site, path, query }: Address & { site: SiteFacts }): VNode {
  const [section] = path;
  if (section === "repository" && site.environments) return <RepositoryPage {...{ site, path, query }} />;
  if (section === "plan") return <PlanPage site={site} query={query} />;
  if (section === "schema") return <SchemaPage query={query} />;
  if (section === "stacks" && path.length < 2) return <StacksPage query={query} />;
  if (section === "stacks" && path.length >= 4)
    return <StackPage key={[query.get("context"), ...path.slice(0, 4)].join("/")} path={path} query={query} />;
  return (
    <div class="page">
      <h1>Not found</h1>
      <Empty title="There is no such page." />
    </div>
  );
}

function App(): VNode {
  const site = useApi<SiteFacts>("site", 5_000);
  const { environments, file } = site.data ?? {};
  const typed = useAddress();
  const address = {
    ...typed,
    path: typed.path.length > 0 ? typed.path : [environments && !file ? "repository" : "stacks"],
  };
  const [section, , name, stack] = address.path;
  const tabs = [...(environments ? ["Repository"] : []), "Stacks", "Plan", "Schema"].map((text) => ({
    text,
    href: `#/${text.toLowerCase()}`,
    isCurrent: text.toLowerCase() === section,
  }));
  const title = name
    ? `${name}/${stack}`
    : (address.query.get("kind") ?? tabs.find(({ isCurrent }) => isCurrent)?.text);
  useEffect(() => void (document.title = `${title ?? "Not found"} · Keelson`), [title]);
  return (
    <div class="app">
      <header class="bar">
        <button class="skip" onClick={() => document.querySelector("main")?.focus()}>
          Skip to the content
        </button>
        <a class="brand" href="#/">
          <img src="/icon.svg" alt="" />
          Keelson
        </a>
        <Tabs label="Sections" tabs={tabs} />
        <span class="grow" />
        <span class="muted read-only">Read-only</span>
        <ThemeChoice />
      </header>
      <main tabIndex={-1}>
        {site.data ? (
          <Page {...address} site={site.data} />
        ) : (
          <div class="page">
            <h1>Keelson</h1>
            <Await what="the site" from={site}>
              {() => null}
            </Await>
          </div>
        )}
      </main>
    </div>
  );
}

render(<App />, document.body);
