import { findCondition, listConditions } from "../conditions";
import { judgeAbnormal, judgeRequired } from "../conventions/conditions";
import { at, listAt, textAt } from "../fields";
import type { Observed, Verdict } from "../types";
import { type Rule, gravest, ready, unreported, waiting } from "../verdicts";

const ACCEPTED = ["Accepted"];
/** Each of these must be `True` where a controller sets it. */
const OPTIONAL = ["Accepted", "ResolvedRefs", "Programmed"];

/** The verdicts on one list of conditions: a Gateway's, a listener's, or those that one parent gives a route. */
function judgePart(object: Observed, part: unknown, required: readonly string[], name?: string): Verdict[] {
  const verdicts = [
    ...[...new Set([...required, ...OPTIONAL])].flatMap((type) => {
      const condition = findCondition(object, type, part);
      if (condition) return judgeRequired(object, condition);
      return required.includes(type) ? waiting(`no ${type} condition yet`) : [];
    }),
    ...listConditions(object, part).flatMap((condition) => (!condition.stale && judgeAbnormal(condition)) || []),
  ];
  return verdicts.map((verdict) =>
    name && verdict.state !== "ready" ? { ...verdict, message: `${name}: ${verdict.message}` } : verdict,
  );
}

const describeParent = (reference: unknown): string =>
  `${textAt(reference, "kind") ?? "Gateway"} ${textAt(reference, "name") ?? ""}`;

/** The entries of a route's status that tell of one parent. Each test narrows them down only if it leaves some. */
function entriesFor(route: Observed, parent: unknown): unknown[] {
  const agrees = (entry: unknown, defaults: Record<string, unknown>): boolean =>
    Object.entries(defaults).every(
      ([field, usual]) => (at(parent, field) ?? usual) === (at(entry, `parentRef.${field}`) ?? usual),
    );
  const tests = [
    (entry: unknown) => !findCondition(route, "Accepted", entry)?.stale,
    (entry: unknown) => agrees(entry, { sectionName: undefined, port: undefined }),
  ];
  const own = listAt(route, "status.parents").filter((entry) =>
    agrees(entry, { kind: "Gateway", namespace: route.metadata.namespace, name: undefined }),
  );
  return tests.reduce((entries, test) => (entries.some(test) ? entries.filter(test) : entries), own);
}

/** A route is judged by the parents that it names now. A former parent's controller may never remove its entry. */
export const route: Rule = (object, facts) => {
  const verdicts = listAt(object, "spec.parentRefs").flatMap((parent) => {
    const [entries, name] = [entriesFor(object, parent), describeParent(parent)];
    if (entries.length === 0) return unreported(`${name} has not taken it on`, facts);
    return entries.flatMap((entry) => judgePart(object, entry, ACCEPTED, name));
  });
  return gravest(verdicts) ?? ready("It names no parent, so it gets no traffic.");
};

/** What the Gateways say that a policy is attached to. Every vendor's policies report this way. */
export function judgeAttachments(object: Observed): Verdict[] {
  return listAt(object, "status.ancestors").flatMap((entry) =>
    at(entry, "conditions") ? judgePart(object, entry, ACCEPTED, describeParent(at(entry, "ancestorRef"))) : [],
  );
}

/**
 * A Gateway's listeners need only be accepted. One may lack its certificate for now, since cert-manager can't get that
 * until the Gateway and its routes serve.
 */
export const gateway: Rule = (object) => {
  const listeners = listAt(object, "status.listeners").flatMap((listener) => {
    const conditions = listAt(listener, "conditions").filter((one) =>
      /^(Accepted|Conflicted)$/.test(textAt(one, "type") ?? ""),
    );
    return judgePart(object, { conditions }, [], `listener ${textAt(listener, "name") ?? ""}`);
  });
  // A listener says what is wrong with it, where the Gateway says only that one is not valid.
  return gravest([
    ...listeners.filter(({ state }) => state !== "ready"),
    ...judgePart(object, object.status, ["Accepted", "Programmed"]),
  ])!;
};

/** OpenShift's own Route, which each router admits in a list of its own. */
export const openShiftRoute: Rule = (object) =>
  gravest(
    listAt(object, "status.ingress").flatMap((entry) =>
      judgePart(object, entry, ["Admitted"], `router ${textAt(entry, "routerName") ?? ""}`),
    ),
  ) ?? waiting("no router has admitted it");
