import { groupBy } from "../../model/collections";
import type { Entry } from "../../model/entry";
import { type DeclaredNode, type HasRole, roleName } from "../../model/nodes";

/** The inventory's entries, by the resources that they were recorded for. */
export class RecordedEntries {
  private readonly byUrn: Map<string, Entry[]>;

  constructor(entries: Iterable<Entry>) {
    this.byUrn = groupBy(entries, ({ urn }) => urn);
  }

  /**
   * The entry that a resource has had under its URN, or under a former one. Its own URN comes first, since another
   * resource may have taken up the name that an alias still mentions.
   */
  find(
    resource: HasRole & Pick<DeclaredNode, "urn" | "aliases">,
    matches = (entry: Entry): boolean => roleName(entry) === roleName(resource),
  ): Entry | undefined {
    const under = (urn: string): Entry | undefined => this.byUrn.get(urn)?.findLast(matches);
    return under(resource.urn) ?? resource.aliases.map(under).find(Boolean);
  }
}
