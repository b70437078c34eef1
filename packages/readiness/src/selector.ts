/** A workload's selector. */
export interface LabelSelector {
  matchLabels?: Record<string, string> | undefined;
  matchExpressions?: readonly { key: string; operator: string; values?: readonly string[] | undefined }[] | undefined;
}

type Labels = Readonly<Record<string, string>>;

function isPlainMap(selector: LabelSelector | Labels): selector is Labels {
  return Object.values(selector).some((value) => typeof value === "string");
}

/**
 * Whether labels satisfy a selector: a workload's, or a Service's plain map. As in Kubernetes, an empty selector
 * matches everything and a missing one nothing.
 */
export function selectorMatches(selector: LabelSelector | Labels | null | undefined, labels: Labels = {}): boolean {
  if (!selector) return false;
  const { matchLabels, matchExpressions }: LabelSelector = isPlainMap(selector) ? { matchLabels: selector } : selector;
  const label = (key: string): string | undefined => (Object.hasOwn(labels, key) ? labels[key] : undefined);
  return (
    Object.entries(matchLabels ?? {}).every(([key, value]) => label(key) === value) &&
    (matchExpressions ?? []).every(({ key, operator, values }) => {
      const value = label(key);
      const listed = value !== undefined && (values ?? []).includes(value);
      if (operator === "In") return listed;
      if (operator === "NotIn") return !listed;
      if (operator === "Exists") return value !== undefined;
      return operator === "DoesNotExist" && value === undefined;
    })
  );
}
