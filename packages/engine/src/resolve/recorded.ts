import { groupBy } from "../model/collections";
import type { Entry } from "../model/entry";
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
    let entry = this.byUrn.get(urn)?.findLast(matches);
    for (const alias of aliases) entry ??= this.byUrn.get(alias)?.findLast(matches);
    return entry;
  }
}
