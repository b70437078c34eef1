import type { VNode } from "preact";
import { hrefWith, setQuery } from "../address";

interface Field {
  label: string;
  /** The parameter of the address that holds the control's value. */
  name: string;
  query: URLSearchParams;
}

export function Search({ label, name, query }: Field): VNode {
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      value={query.get(name) ?? ""}
      spellcheck={false}
      onInput={({ currentTarget }) => setQuery({ [name]: currentTarget.value })}
    />
  );
}

/** @param options each choice's value and label */
export function Select({
  label,
  name,
  value,
  options,
}: Omit<Field, "query"> & { value: string; options: [string, string][] }): VNode {
  return (
    <select
      aria-label={label}
      value={value}
      onChange={({ currentTarget }) => setQuery({ [name]: currentTarget.value })}
    >
      {options.map(([one, text]) => (
        <option key={one} value={one}>
          {text}
        </option>
      ))}
    </select>
  );
}

export interface Tab {
  text: string;
  href: string;
  isCurrent: boolean;
}

export function Tabs({ label, tabs }: { label: string; tabs: Tab[] }): VNode {
  return (
    <nav class="tabs" aria-label={label}>
      {tabs.map(({ text, href, isCurrent }) => (
        <a key={text} href={href} aria-current={isCurrent ? "page" : undefined}>
          {text}
        </a>
      ))}
    </nav>
  );
}

/** Tabs that set the parameter `tab`. */
export const tabsFor = (names: readonly string[], current: string): Tab[] =>
  names.map((name) => ({
    text: name[0]!.toUpperCase() + name.slice(1),
    href: hrefWith({ tab: name }),
    isCurrent: name === current,
  }));
