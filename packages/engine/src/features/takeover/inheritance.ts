import type { Fields, InheritedResource } from "@keelson/core";
import { groupBy } from "../../model/collections";
import { type Identity, toGroupKind } from "../../model/identity";
import type { Draft } from "../../pipeline/resolve/draft";
import type { Urns } from "../../pipeline/resolve/urns";

/** Finds what another tool has deployed for the resources of a program. */
export class Inheritance {
  private readonly byUrn: Map<string, InheritedResource>;
  private readonly byName: Map<string | undefined, InheritedResource[]>;

  constructor(
    private readonly resources: readonly InheritedResource[],
    urns: Urns,
  ) {
    this.byUrn = new Map(resources.map((one) => [urns.of(one), one]));
    this.byName = groupBy(resources, ({ object }) => object && `${toGroupKind(object)}/${object.name}`);
  }

  underUrn({ urn, aliases }: Draft): InheritedResource | undefined {
    return [urn, ...aliases].map((one) => this.byUrn.get(one)).find(Boolean);
  }

  /** An object is the same whatever its resource is called. Of the patches of one object, only the URN tells. */
  matching(draft: Draft, identity: Identity): InheritedResource[] {
    const namesakes = (this.byName.get(`${toGroupKind(identity)}/${identity.name}`) ?? []).filter(({ object }) =>
      [undefined, identity.namespace].includes(object?.namespace),
    );
    if (draft.body.role === "patch") return namesakes.filter((one) => one.object?.patch && one === draft.inherited);
    return draft.body.role === "object" ? namesakes.filter(({ object }) => !object?.patch) : [];
  }

  /** What was applied for the children of a chart. Their URNs name its type, so those of its siblings are among them. */
  manifestsUnder({ qualifiedType }: InheritedResource): Fields[] {
    return this.resources.flatMap((one) =>
      one.object && one.qualifiedType.startsWith(`${qualifiedType}$`) ? [one.object.manifest] : [],
    );
  }
}
