import { type Fields, type InheritedResource, groupKind as toGroupKind } from "@keelson/core";
import { groupBy, memo } from "../../model/collections";
import type { Identity } from "../../model/identity";
import type { Draft, ResolveContext } from "../../pipeline/resolve/draft";
import { Urns } from "../../pipeline/resolve/urns";

declare module "../../model/nodes" {
  interface ResolvedNode {
    /** What another tool has deployed for the resource, in a run that takes that over. An object may have namesakes in other clusters. */
    readonly inherited?: readonly InheritedResource[];
  }
}

/** Finds what another tool has deployed for the resources of a program. */
class Inheritance {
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
    if (draft.body.role === "patch")
      return namesakes.filter((one) => one.object?.patch && one === this.underUrn(draft));
    return draft.body.role === "object" ? namesakes.filter(({ object }) => !object?.patch) : [];
  }

  /** What was applied for the children of a chart. Their URNs name its type, so those of its siblings are among them. */
  manifestsUnder({ qualifiedType }: InheritedResource): Fields[] {
    return this.resources.flatMap((one) =>
      one.object && one.qualifiedType.startsWith(`${qualifiedType}$`) ? [one.object.manifest] : [],
    );
  }
}

const byContext = new WeakMap<ResolveContext, Inheritance>();

/** Returns undefined unless the run takes over what another tool has deployed. */
export function inheritanceIn(context: ResolveContext): Inheritance | undefined {
  const resources = context.session?.inherited;
  return resources && memo(byContext, context, () => new Inheritance(resources, new Urns(context.name, context.stack)));
}

/** What another tool has deployed under a resource's URN. */
export const inheritedResource = (draft: Draft, context: ResolveContext): InheritedResource | undefined =>
  inheritanceIn(context)?.underUrn(draft);
