import { getPath, groupKind as toGroupKind } from "@keelson/core";
import type { Reference } from "@keelson/schema";
import { CRD, type Identity, NAMESPACE, identityKey } from "../../model/identity";
import { type KeyedNode, type Properties, ownsObject } from "../../model/nodes";

interface Candidate {
  body: { role: string };
  identity?: Identity | undefined;
  inputs: Properties;
  key?: string | undefined;
}

/** Finds the resources that own objects, and those that define kinds. */
export class DeclaredObjects<T extends Candidate = KeyedNode> {
  private readonly namespaces = new Map<string, T>();
  private all: Map<string, T> | undefined;
  private readonly definitions = new Map<string, T>();

  constructor(private readonly candidates: readonly T[]) {
    for (const candidate of candidates) {
      const { identity, inputs } = candidate;
      if (!ownsObject(candidate) || !identity) continue;
      if (identity.kind === "Namespace" && toGroupKind(identity) === NAMESPACE)
        this.namespaces.set(`${identity.cluster}/${identity.name}`, candidate);
      if (identity.kind !== "CustomResourceDefinition" || toGroupKind(identity) !== CRD) continue;
      const [group, kind] = [["group"], ["names", "kind"]].map((path) => getPath(inputs.value.spec, path));
      if (typeof group === "string" && typeof kind === "string")
        this.definitions.set(`${identity.cluster}/${group}/${kind}`, candidate);
    }
  }

  /** All objects by key. The map is made on first use, since most programs only ask for namespaces and CRDs. */
  private get objects(): Map<string, T> {
    return (this.all ??= new Map(
      this.candidates.flatMap((one) =>
        ownsObject(one) && one.identity ? [[one.key ?? identityKey(one.identity), one]] : [],
      ),
    ));
  }

  object(identity: Identity): T | undefined {
    return this.objects.get(identityKey(identity));
  }

  /** The object that a reference in another means. It is in that one's namespace, unless it says otherwise or has none. */
  referenced({ groupKind, name, namespace }: Reference, from: Identity): T | undefined {
    const find = (inNamespace = ""): T | undefined =>
      this.objects.get(`${from.cluster}/${groupKind}/${inNamespace}/${name}`);
    return find(namespace ?? from.namespace) ?? find();
  }

  namespace({ cluster, namespace }: Identity): T | undefined {
    return namespace === undefined ? undefined : this.namespaces.get(`${cluster}/${namespace}`);
  }

  definition(type: Pick<Identity, "cluster" | "apiVersion" | "kind">): T | undefined {
    return this.definitions.size === 0 ? undefined : this.definitions.get(`${type.cluster}/${toGroupKind(type)}`);
  }
}
