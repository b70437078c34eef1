import { formatPath } from "@keelson/data";

/** Field names and list indexes, from the top of an object. */
export type Path = (string | number)[];

/** Something wrong with an object. */
export interface Finding {
  severity: "error" | "warning";
  path: Path;
  /** Whole sentences that include the path. They never hold a field's value, which may be a secret. */
  message: string;
  /** For a list item that has an earlier one's key, in a list where Kubernetes allows that: the earlier item's index. */
  repeats?: number;
}

/** A finding whose sentence starts with its path. */
export function finding(severity: Finding["severity"], path: Path, predicate: string): Finding {
  return { severity, path, message: `${formatPath(path)} ${predicate}` };
}
