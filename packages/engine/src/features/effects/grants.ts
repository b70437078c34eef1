import type { KubeObject } from "@keelson/cluster";
import { getPath, listAt } from "@keelson/core";
import { groupBy } from "../../model/collections";
import type { Effect } from "../../model/events";
import { type ObjectChange, inWords, isKind } from "./changes";

const RBAC = "rbac.authorization.k8s.io";

export const isRole = (change: ObjectChange): boolean => isKind(change, `${RBAC}/Role`, `${RBAC}/ClusterRole`);
export const isBinding = (change: ObjectChange): boolean =>
  isKind(change, `${RBAC}/RoleBinding`, `${RBAC}/ClusterRoleBinding`);

/** One verb on one resource or URL. `name` is `*` for all objects. */
interface Permission {
  verb: string;
  group: string;
  resource: string;
  name: string;
}

const textsAt = (object: unknown, field: string): string[] =>
  listAt(object, field).filter((one) => typeof one === "string");

function permissionsIn(role: KubeObject | undefined): Permission[] {
  return listAt(role, "rules").flatMap((rule) => {
    const names = textsAt(rule, "resourceNames");
    const targets = [
      ...textsAt(rule, "apiGroups").flatMap((group) =>
        textsAt(rule, "resources").map((resource) => ({ group, resource })),
      ),
      ...textsAt(rule, "nonResourceURLs").map((resource) => ({ group: "", resource })),
    ];
    return targets.flatMap((target) =>
      (names.length > 0 ? names : ["*"]).flatMap((name) =>
        textsAt(rule, "verbs").map((verb) => ({ ...target, name, verb })),
      ),
    );
  });
}

const covers = (held: Permission, wanted: Permission): boolean =>
  (["verb", "group", "resource", "name"] as const).every((part) => held[part] === "*" || held[part] === wanted[part]);

/** Whether a permission leads to other permissions. */
function isPowerful({ verb, resource, name }: Permission): boolean {
  if (["escalate", "bind", "impersonate"].includes(verb) || resource === "*") return true;
  return (
    name === "*" &&
    (/^(pods\/(exec|attach)|nodes\/proxy|serviceaccounts\/token)$/.test(resource) ||
      (resource === "secrets" && /^(\*|get|list|watch)$/.test(verb)))
  );
}

/** `get, list on pods, services; create on jobs.batch`, the most powerful first. */
function describePermissions(permissions: readonly Permission[]): string {
  const title = ({ group, resource, name }: Permission): string =>
    resource === "*" && group === "*"
      ? "everything"
      : `${resource}${group && `.${group}`}${name === "*" ? "" : `/${name}`}`;
  const sorted = permissions.toSorted((a, b) => Number(isPowerful(b)) - Number(isPowerful(a)));
  const targets = [...groupBy(sorted, title)].map(([target, own]) => ({
    target,
    verbs: [...new Set(own.map(({ verb }) => verb))].join(", "),
  }));
  const parts = [...groupBy(targets, ({ verbs }) => verbs)].map(
    ([verbs, same]) =>
      `${verbs} on ${inWords(
        same.map(({ target }) => target),
        4,
      )}`,
  );
  return parts.slice(0, 3).join("; ") + (parts.length > 3 ? `; and ${parts.length - 3} more` : "");
}

function subjectsOf(binding: KubeObject | undefined): string[] {
  return listAt(binding, "subjects").map((subject) => {
    const [kind, namespace, name] = ["kind", "namespace", "name"]
      .map((field) => getPath(subject, [field]))
      .map((one) => (typeof one === "string" ? one : ""));
    return `${kind} ${kind === "ServiceAccount" ? `${namespace || binding?.metadata.namespace}/` : ""}${name || "[unknown]"}`;
  });
}

export const roleOf = (binding: KubeObject | undefined): { kind: string; name: string } => ({
  kind: String(getPath(binding, ["roleRef", "kind"])),
  name: String(getPath(binding, ["roleRef", "name"])),
});

function granted(subjects: readonly string[], permissions: readonly Permission[], scope: string): Effect[] {
  if (permissions.length === 0) return [];
  const severity = subjects.length > 0 && permissions.some(isPowerful) ? "warning" : "info";
  return [
    {
      type: "grant",
      severity,
      message: `grants ${inWords(subjects) || "whoever is bound to it"}${scope}: ${describePermissions(permissions)}`,
    },
  ];
}

/**
 * The permissions that a binding gives to its new subjects.
 * @param role the role as the plan leaves it, or undefined if it can't be read
 */
export function bindingEffects({ before, after, identity }: ObjectChange, role: KubeObject | undefined): Effect[] {
  const { kind, name } = roleOf(after);
  const had = roleOf(before).name === name && roleOf(before).kind === kind ? subjectsOf(before) : [];
  const subjects = subjectsOf(after).filter((one) => !had.includes(one));
  if (subjects.length === 0) return [];
  const scope = ` the ${kind} ${name} ${identity.namespace ? `in ${identity.namespace}` : "in all namespaces"}`;
  const effects = granted(subjects, permissionsIn(role), scope);
  return effects.length > 0
    ? effects
    : [
        {
          type: "grant",
          severity: name === "cluster-admin" ? "warning" : "info",
          message: `grants ${inWords(subjects)}${scope}`,
        },
      ];
}

/**
 * What a role gains, and who has it. A new one grants something only to those who are bound to its name already.
 * @param bindings the live ones
 */
export function roleEffects({ op, before, after, identity }: ObjectChange, bindings: readonly KubeObject[]): Effect[] {
  const held = permissionsIn(before);
  const gained = permissionsIn(after).filter((wanted) => !held.some((one) => covers(one, wanted)));
  const subjects = bindings
    .filter((one) => roleOf(one).kind === identity.kind && roleOf(one).name === identity.name)
    .filter(({ metadata }) => !identity.namespace || metadata.namespace === identity.namespace)
    .flatMap(subjectsOf);
  const aggregates = Object.keys(after?.metadata.labels ?? {}).flatMap(
    (label) => /\/aggregate-to-(.+)/.exec(label)?.[1] ?? [],
  );
  const all = [...new Set([...subjects, ...aggregates.map((role) => `whoever has the role ${role}`)])];
  return op === "create" && all.length === 0 ? [] : granted(all, gained, "");
}
