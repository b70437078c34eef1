import { groupBy } from "../../model/collections";
import type { Entry } from "../../model/entry";
import { valueData } from "../../roles/value/entry";
import type { Draft } from "./draft";

/** The inventory's entries, by the resources that they were recorded for. */
export class RecordedEntries {
  private readonly byUrn: Map<string, Entry[]>;

  constructor(entries: Iterable<Entry>) {
    this.byUrn = groupBy(entries, ({ urn }) => urn);
  }

  /**
   * The entry that a resource has had under its URN, or under a former one. Its own comes first: another resource may have
   * taken up the name that an alias still mentions.
   */
  find({ urn, aliases, body }: Draft, matches = ({ tag }: Entry): boolean => tag === body.role): Entry | undefined {
    const own = this.byUrn.get(urn)?.findLast(matches);
    if (aliases.length === 0) return own;
    const found = [own, ...aliases.map((alias) => this.byUrn.get(alias)?.findLast(matches))];
    // A killed run may have recorded a value that it never made.
    return found.find(valueData) ?? found.find(Boolean);
  }
}
