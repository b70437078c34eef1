import {
  type Fields,
  type PolicySubject,
  formatTypeToken,
  isRecord,
  qualifiedTypeIn,
  secretsOfMember,
} from "@keelson/core";
import type { ObjectName } from "../../model/identity";
import type { Properties } from "../../model/nodes";

/** What policies see of a resource with these arguments, but for its options and edges. */
export function toSubject(urn: string, { value, secrets }: Properties, object: ObjectName | undefined): PolicySubject {
  const isSecret: PolicySubject["isSecret"] = (path) => {
    let [part, paths]: [unknown, Properties["secrets"]] = [value, secrets];
    for (const step of path) {
      part = (part as Fields | undefined)?.[step];
      paths = secretsOfMember(paths, String(step), part);
    }
    return paths.some(({ length }) => length === 0);
  };
  const common = { urn, name: urn.split("::").slice(3).join("::"), isSecret, options: {}, dependencies: [] };
  if (!object) return { ...common, type: qualifiedTypeIn(urn).split("$").at(-1) ?? "", props: value };
  const { apiVersion, kind, name, namespace } = object;
  const metadata = { ...(isRecord(value.metadata) && value.metadata), name, ...(namespace && { namespace }) };
  return {
    ...common,
    type: formatTypeToken(apiVersion, kind),
    props: { ...value, apiVersion, kind, metadata },
    object: { kind, namespace, name },
  };
}
