import { type Fields, groupKind as toGroupKind, mapFields, opened } from "@keelson/core";
import { findReferences } from "@keelson/schema";
import { type FootprintObject, type Upstream, kindKey, unpackUnknown } from "../model/footprint";
import { type Identity, identityKey, namespaceIdentity } from "../model/identity";
import type { Properties } from "../model/nodes";

/** Answers a plan's questions about what other stacks do first. A stack that runs alone has none of this. */
export class UpstreamPlans {
  private readonly byKey = new Map<string | undefined, FootprintObject>();

  constructor(readonly data: Upstream) {
    for (const object of data.objects ?? []) {
      this.byKey.set(object.key, object);
      if (object.defines) this.byKey.set(object.defines, { ...object, definition: unpackUnknown(object.definition) });
    }
  }

  object(identity: Identity): FootprintObject | undefined {
    return this.byKey.get(identityKey(identity));
  }

  namespace({ cluster, namespace }: Identity): FootprintObject | undefined {
    return namespace === undefined ? undefined : this.object(namespaceIdentity(cluster, namespace));
  }

  /** The CRD of a kind, if it is created or changed. */
  definition(type: Pick<Identity, "cluster" | "apiVersion" | "kind">): Fields | undefined {
    return this.byKey.get(kindKey(type.cluster, toGroupKind(type)))?.definition;
  }

  /** Whether something changes first that a resource's object is, lies in, is an instance of, or names. */
  bearsOn(
    { identity, inputs }: { identity?: Identity | undefined; inputs: Properties },
    { beyondNamespace = false } = {},
  ): boolean {
    if (this.data.isChanging) return true;
    if (!identity) return false;
    const isChanged = ({ groupKind, namespace, name }: ReturnType<typeof findReferences>[number]): boolean =>
      [namespace ?? identity.namespace ?? "", ""].some((place) =>
        this.byKey.has(`${identity.cluster}/${groupKind}/${place}/${name}`),
      );
    return Boolean(
      this.object(identity) ??
      this.definition(identity) ??
      (beyondNamespace ? undefined : this.namespace(identity)) ??
      findReferences(identity, inputs.value).some(isChanged),
    );
  }

  /** A stack's planned outputs. Returns undefined for a stack that has no plan, and `unknown` if its plan can't tell. */
  outputs(matches: (stack: { id: string; cluster: string }) => boolean): Properties | "unknown" | undefined {
    const found = this.data.outputs?.find(matches);
    if (!found?.outputs) return found && "unknown";
    const { value, secrets, partial } = found.outputs;
    return {
      value: mapFields(unpackUnknown(value), (output, name) => (partial.includes(name) ? opened(output) : output)),
      secrets,
    };
  }
}
