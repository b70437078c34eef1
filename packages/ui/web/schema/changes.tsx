import type { VNode } from "preact";
import type { KindView, VersionChanges } from "../../src/api";
import { hrefWith } from "../address";
import { Badge, Icon, type Tone } from "../parts/badges";
import { Empty } from "../parts/states";

interface ChangeList {
  title: string;
  tone: Tone;
  fields: { path: string; note?: string }[];
}

function listsOf({ added, removed, described, retyped, nowRequired, nowOptional }: VersionChanges): ChangeList[] {
  const noted = (paths: string[], note?: string): ChangeList["fields"] => paths.map((path) => ({ path, note }));
  const types = retyped.map(({ path, from, to }) => ({ path, note: `${from} → ${to}` }));
  const lists: ChangeList[] = [
    { title: "added", tone: "good", fields: noted(added) },
    { title: "removed", tone: "bad", fields: noted(removed) },
    {
      title: "changed",
      tone: "warn",
      fields: [...types, ...noted(nowRequired, "now required"), ...noted(nowOptional, "now optional")],
    },
    { title: "described anew", tone: "plain", fields: noted(described) },
  ];
  return lists.filter(({ fields }) => fields.length > 0);
}

function Version({ changes, isOpen }: { changes: VersionChanges; isOpen: boolean }): VNode {
  const { version } = changes;
  const lists = listsOf(changes);
  // A field that was removed is found in the version before.
  const versionWith = (title: string): string => (title === "removed" ? `1.${Number(version.slice(2)) - 1}` : version);
  return (
    <details class="step" open={isOpen}>
      <summary>
        <Icon name="chevron" />
        <strong>{`Kubernetes ${version}`}</strong>
        {lists.map(({ title, tone, fields }) => (
          <Badge key={title} tone={tone}>{`${fields.length} ${title}`}</Badge>
        ))}
        {lists.length === 0 && <span class="muted">no changes</span>}
      </summary>
      <ul class="step-body links">
        {lists.flatMap(({ title, tone, fields }) =>
          fields.map(({ path, note }) => (
            <li key={`${title} ${path} ${note}`}>
              <Badge tone={tone}>{title}</Badge>{" "}
              <a href={hrefWith({ release: versionWith(title), field: path.slice(1), tab: undefined, q: undefined })}>
                <code>{path.slice(1)}</code>
              </a>{" "}
              {note}
            </li>
          )),
        )}
      </ul>
    </details>
  );
}

/** A kind's API versions, and what each Kubernetes version changed in this one. */
export function Changes({ history: { apiVersions, releases } }: { history: NonNullable<KindView["history"]> }): VNode {
  return (
    <>
      <h2>API versions</h2>
      <ul class="card rows">
        {apiVersions.map(({ apiVersion, since, removed }) => (
          <li key={apiVersion}>
            <code>{apiVersion}</code>
            <span class="muted">{`since ${since ?? "1.10 or earlier"}${removed ? `, removed in ${removed}` : ""}`}</span>
          </li>
        ))}
      </ul>
      <h2>Changes to its fields</h2>
      {releases.length === 0 && <Empty title="Only one Kubernetes version has it, so there is nothing to compare." />}
      {releases.length > 0 && (
        <div class="card">
          {releases.map((changes, index) => (
            <Version key={changes.version} changes={changes} isOpen={index === 0} />
          ))}
        </div>
      )}
    </>
  );
}
