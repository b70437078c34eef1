import type { VNode } from "preact";
import type { FieldMatch, KindName } from "../../src/api";
import { hrefWith } from "../address";
import { matchesSearch } from "../text";
import { useApi } from "../use-api";

export const idOf = ({ apiVersion, kind }: Pick<KindName, "apiVersion" | "kind">): string => `${apiVersion}/${kind}`;

interface Link {
  text: string;
  note: string;
  kind: string;
  field?: string;
}

/** Moves between the links by the arrow keys, since the lists together are one stop for Tab. */
function moveFocus(event: KeyboardEvent): void {
  const links = [...(event.currentTarget as HTMLElement).querySelectorAll("a")];
  const at = links.indexOf(event.target as HTMLAnchorElement);
  const next = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: links.length - 1 }[event.key];
  if (next === undefined) return;
  event.preventDefault();
  links[next]?.focus();
}

/** The kinds and, during a search, the fields of all kinds. */
export function KindLists({
  custom,
  builtIn,
  query,
  version,
}: {
  custom: readonly KindName[];
  builtIn: readonly KindName[];
  query: URLSearchParams;
  version: string;
}): VNode {
  const search = query.get("kinds")?.trim() ?? "";
  const fields = useApi<FieldMatch[]>(
    search.length > 1 ? `schema/fields?${new URLSearchParams({ q: search, release: version })}` : undefined,
  );
  const isNamed = ({ kind, aliases }: KindName): number =>
    Number([kind.toLowerCase(), ...aliases].includes(search.toLowerCase()));
  const kindLinks = (kinds: readonly KindName[]): Link[] =>
    kinds
      .filter((one) => matchesSearch(search, idOf(one), ...one.aliases))
      .sort((a, b) => isNamed(b) - isNamed(a) || a.kind.localeCompare(b.kind))
      .map((one) => ({ text: one.kind, note: one.apiVersion.split("/").reverse().join(" "), kind: idOf(one) }));
  const fieldLinks = (fields.data ?? []).map((one): Link => ({
    text: one.kind,
    note: one.path,
    kind: idOf(one),
    field: one.path,
  }));
  const lists = Object.entries({
    "Custom resources": kindLinks(custom),
    "Built in": kindLinks(builtIn),
    Fields: fieldLinks,
  });
  const all = lists.flatMap(([, links]) => links);
  const current = all.find(({ kind, field }) => kind === query.get("kind") && (!field || field === query.get("field")));
  return (
    <div onKeyDown={moveFocus}>
      {lists.map(
        ([title, links]) =>
          links.length > 0 && (
            <section key={title}>
              <h2>
                {title} <span class="count">{links.length}</span>
              </h2>
              <ul>
                {links.map((link) => (
                  <li key={`${link.kind} ${link.field}`}>
                    <a
                      href={hrefWith({
                        release: version,
                        kind: link.kind,
                        field: link.field,
                        q: undefined,
                        tab: undefined,
                      })}
                      aria-current={link === current || undefined}
                      tabIndex={link === (current ?? all[0]) ? 0 : -1}
                    >
                      {link.text} <span class="muted">{link.note}</span>
                    </a>
                  </li>
                ))}
              </ul>
            </section>
          ),
      )}
      {search && all.length === 0 && fields.data && <p class="muted">No kind and no field matches the search.</p>}
    </div>
  );
}
