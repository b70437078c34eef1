import type { Fields } from "@keelson/core";
import type { Entry } from "../../model/entry";
import type { Properties } from "../../model/nodes";

/** A value that was made once. */
export interface StoredValue {
  /** What it was made for. */
  settings: Fields;
  /** Its Outputs, the settings among them. */
  state: Properties;
}

/** The `data` of a `value` entry. */
export interface ValueData extends StoredValue {
  /** The later value that going back has displaced. Something may use it already, so the next run for its settings gets it again. */
  undone?:
    | (StoredValue & {
        /** Whether no `up` has run since. The next one then returns to it, even if the current value has the same settings. */
        isLatest?: boolean | undefined;
      })
    | undefined;
  /** The digest of the text that the option `import` last gave. That text is taken only once. */
  imported?: string | undefined;
}

/** Returns an entry's value, or undefined until that has been made. */
export const valueData = (entry: Entry | undefined): ValueData | undefined =>
  entry?.tag === "value" ? (entry.data as ValueData | undefined) : undefined;
