import { type VNode, render } from "preact";
import { useEffect, useState } from "preact/hooks";
import { type Address, useAddress } from "./address";
import { Tabs } from "./parts/controls";
import { Empty } from "./parts/states";
import { PlanPage } from "./plan/page";
import { SchemaPage } from "./schema/page";
import { StackPage } from "./stack/page";
import { StacksPage } from "./stacks";
import "./styles/base.css";
import "./styles/parts.css";
import "./styles/graph.css";
import "./styles/schema.css";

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

function Page({ path, query }: Address): VNode {
  const [section = "stacks"] = path;
  if (section === "plan") return <PlanPage query={query} />;
  if (section === "schema") return <SchemaPage query={query} />;
  if (section === "stacks" && path.length < 2) return <StacksPage query={query} />;
  if (section === "stacks" && path.length >= 4)
    return <StackPage key={path.slice(0, 4).join("/")} path={path} query={query} />;
  return (
    <div class="page">
      <h1>Not found</h1>
      <Empty title="There is no such page." />
    </div>
  );
}

function App(): VNode {
  const address = useAddress();
  const [section = "stacks", , name, stack] = address.path;
  const tabs = ["Stacks", "Plan", "Schema"].map((text) => ({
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
        <span class="muted">Read-only</span>
        <ThemeChoice />
      </header>
      <main tabIndex={-1}>
        <Page {...address} />
      </main>
    </div>
  );
}

render(<App />, document.body);
