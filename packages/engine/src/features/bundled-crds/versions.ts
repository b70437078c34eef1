import { type ChartVersion, type Fields, getField, getPath, isRecord } from "@keelson/core";

/** A CRD, and the chart in whose `crds/` it came, if that is known. */
export interface BundledCrd {
  crd: Fields;
  chart: ChartVersion | undefined;
}

/** Negative if `a` is the earlier of two versions such as `v1.2.0` or `1.2.0-rc.1`. */
function compareVersions(a: string, b: string): number {
  const parts = (text: string): string[] => /^v?([^-+]*)(?:-([^+]*))?/.exec(text)?.slice(1) ?? [];
  const [[mainA = "", preA], [mainB = "", preB]] = [parts(a), parts(b)];
  const compare = (x: string, y: string): number => x.localeCompare(y, "en", { numeric: true });
  return compare(mainA, mainB) || Number(!preA) - Number(!preB) || compare(preA ?? "", preB ?? "");
}

/** The releases that two copies say they are from: in an annotation or a label, else by their chart. */
function statedVersions(a: BundledCrd, b: BundledCrd): [string, string] | undefined {
  const marks = ({ crd }: BundledCrd): Fields => ({
    ...(getPath(crd, ["metadata", "labels"]) as Fields),
    ...(getPath(crd, ["metadata", "annotations"]) as Fields),
  });
  const [first, second] = [marks(a), marks(b)];
  const pairs = Object.keys(first)
    .filter((key) => /[/-]version$/.test(key) && !key.startsWith("controller-gen."))
    .map((key): [string, string] => [String(first[key]), String(second[key])]);
  if (a.chart && a.chart.name === b.chart?.name) pairs.push([a.chart.version, b.chart.version]);
  return pairs.find((pair) => pair.every((text) => /^v?\d/.test(text)) && compareVersions(...pair) !== 0);
}

/** The first field of a schema that another one would drop from its objects. */
function findLostField(schema: unknown, next: unknown): string | undefined {
  if (!isRecord(schema)) return undefined;
  const properties = isRecord(schema.properties) ? schema.properties : {};
  for (const name in properties) {
    const counterpart = getPath(next, ["properties", name]);
    if (!counterpart && getField(next, "x-kubernetes-preserve-unknown-fields")) continue;
    const lost = counterpart ? findLostField(properties[name], counterpart) : "";
    if (lost !== undefined) return `.${name}${lost}`;
  }
  return (
    findLostField(schema.items, getField(next, "items")) ??
    findLostField(schema.additionalProperties, getField(next, "additionalProperties"))
  );
}

/** The first version or field that one CRD serves and another doesn't. */
export function findLoss(crd: Fields, next: Fields): string | undefined {
  const served = (one: Fields): Fields[] => {
    const versions = getPath(one, ["spec", "versions"]);
    return Array.isArray(versions) ? (versions as Fields[]).filter((version) => version.served) : [];
  };
  for (const { name, schema } of served(crd)) {
    const counterpart = served(next).find((version) => version.name === name);
    if (!counterpart) return `the version ${String(name)}`;
    const field = findLostField(getField(schema, "openAPIV3Schema"), getField(counterpart.schema, "openAPIV3Schema"));
    if (field) return `the field ${field.slice(1)} of ${String(name)}`;
  }
  return undefined;
}

/**
 * Says what makes `next` older than `current`, if anything does. Only a CRD that states a later version may drop an
 * API version or a field.
 */
export function findDowngrade(current: BundledCrd, next: BundledCrd): string | undefined {
  const versions = statedVersions(current, next);
  if (versions) return compareVersions(...versions) > 0 ? `is from ${versions[1]}, not ${versions[0]}` : undefined;
  const loss = findLoss(current.crd, next.crd);
  return loss && `lacks ${loss}`;
}
