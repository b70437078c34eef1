import type { ComponentChildren, VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { ExplainedField } from "../../src/api";
import { hrefWith } from "../address";
import { Badge, Icon } from "../parts/badges";
import { Search } from "../parts/controls";
import { Empty } from "../parts/states";
import { matchesSearch, plural } from "../text";

const MOST_MATCHES = 100;

interface Located {
  field: ExplainedField;
  path: string;
}

const childrenOf = ({ field, path }: Located): Located[] =>
  (field.fields ?? []).map((child) => ({ field: child, path: path ? `${path}.${child.name}` : child.name }));

const descendantsOf = (located: Located): Located[] =>
  childrenOf(located).flatMap((child) => [child, ...descendantsOf(child)]);

export function Description({
  description,
  describedAsOf,
}: Pick<ExplainedField, "description" | "describedAsOf">): VNode {
  return (
    <p class="description">
      {description} {describedAsOf && <Badge tone="plain">{`text of ${describedAsOf}`}</Badge>}
    </p>
  );
}

function FieldRow({ field, path, children }: Located & { children: ComponentChildren }): VNode {
  const { type, required, since, deprecated, allowed, description, describedAsOf, constraints = [] } = field;
  return (
    <>
      <div class="field-head">
        {children}
        <code class="type">{type}</code>
        {required && <Badge tone="warn">required</Badge>}
        {since && <Badge tone="info">{`since ${since}`}</Badge>}
        {deprecated && <Badge tone="bad">deprecated</Badge>}
        <a class="permalink" href={hrefWith({ field: path, q: undefined })} aria-label={`Link to ${path}`}>
          <Icon name="link" />
        </a>
      </div>
      {description && <Description {...{ description, describedAsOf }} />}
      {constraints.map((text) => (
        <p key={text} class="description">
          <code>{text}</code>
        </p>
      ))}
      {allowed && (
        <p class="description">
          One of <code>{allowed.map(String).join(", ")}</code>
        </p>
      )}
      {field.default !== undefined && (
        <p class="description">
          Default: <code>{JSON.stringify(field.default)}</code>
        </p>
      )}
    </>
  );
}

function Branch({ target, ...located }: Located & { target: string }): VNode {
  const { field, path } = located;
  const leadsToTarget = `${target}.`.startsWith(`${path}.`);
  const [open, setOpen] = useState(leadsToTarget || (!target && path === "spec"));
  const row = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (leadsToTarget) setOpen(true);
    if (path === target) row.current?.scrollIntoView({ block: "center" });
  }, [target]);
  const children = childrenOf(located);
  return (
    <li>
      <div class="field" ref={row} aria-current={path === target || undefined}>
        <FieldRow {...located}>
          {children.length > 0 ? (
            <button class="name" aria-expanded={open} onClick={() => setOpen(!open)}>
              <Icon name="chevron" />
              {field.name}
            </button>
          ) : (
            <span class="name">{field.name}</span>
          )}
        </FieldRow>
      </div>
      {open && children.length > 0 && (
        <ul>
          {children.map((child) => (
            <Branch key={child.path} {...child} target={target} />
          ))}
        </ul>
      )}
    </li>
  );
}

/** Finds fields. A match in the name comes before one in the description, and a shallow field before a deep one. */
function search(root: Located, words: string): Located[] {
  const rank = ({ field, path }: Located): number =>
    [matchesSearch(words, field.name), matchesSearch(words, path), true].indexOf(true) * 100 + path.split(".").length;
  return descendantsOf(root)
    .filter(({ field, path }) => matchesSearch(words, path, field.description))
    .sort((a, b) => rank(a) - rank(b));
}

export function Fields({ root, query }: { root: ExplainedField; query: URLSearchParams }): VNode {
  const [words, target, top] = [query.get("q")?.trim(), query.get("field") ?? "", { field: root, path: "" }];
  const matches = words ? search(top, words) : undefined;
  const isMissing = target && !matches && !descendantsOf(top).some(({ path }) => path === target);
  return (
    <>
      <div class="toolbar">
        <Search label="Search the fields" name="q" query={query} />
        <span class="muted" role="status">
          {matches &&
            `${plural(matches.length, "field")}${matches.length > MOST_MATCHES ? `; these are the first ${MOST_MATCHES}` : ""}`}
          {isMissing && `This version has no field ${target}.`}
        </span>
      </div>
      {matches?.length === 0 && <Empty title="No field matches the search." />}
      <ul class="fields">
        {matches?.slice(0, MOST_MATCHES).map((match) => (
          <li key={match.path}>
            <div class="field">
              <FieldRow {...match}>
                <a class="name" href={hrefWith({ field: match.path, q: undefined })}>
                  {match.path}
                </a>
              </FieldRow>
            </div>
          </li>
        )) ?? childrenOf(top).map((child) => <Branch key={child.path} {...child} target={target} />)}
      </ul>
    </>
  );
}
