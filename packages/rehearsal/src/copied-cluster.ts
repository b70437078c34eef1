import type { Address, Cluster, Collection, KubeObject, Mirror } from "@keelson/cluster";
import type { Copier, Name } from "./copier";

const toName = ({ resource: { apiVersion, kind }, namespace, name }: Address): Name => ({
  apiVersion,
  kind,
  namespace,
  name,
});

function translated(mirror: Mirror, toReal: (copy: KubeObject) => KubeObject): Mirror {
  return {
    synced: mirror.synced,
    get(namespace, name) {
      const copy = mirror.get(namespace, name);
      return copy && toReal(copy);
    },
    objects: () => [...mirror.objects()].map(toReal),
    subscribe: (listener, only) => mirror.subscribe((copy, deleted) => listener(toReal(copy), deleted), only),
  };
}

/**
 * A connection to a sandbox that looks like one to the real cluster. Each request first copies what it is about.
 * @param sandbox the run's own connection to the sandbox
 */
export function copiedCluster(
  sandbox: Cluster,
  copier: Copier,
  real: Pick<Cluster, "target"> & { gitVersion: string | undefined },
): Cluster {
  const { translation } = copier;
  const { toReal } = translation;
  const optional = (copy: KubeObject | undefined): KubeObject | undefined => copy && toReal(copy);
  const prepare = async (collection: Collection, body: object): Promise<KubeObject> => {
    const object = body as KubeObject;
    const { name } = object.metadata;
    const { namespace } = collection;
    await copier.copy(
      name ? toName({ ...collection, name }) : { apiVersion: "v1", kind: "Namespace", name: namespace ?? "default" },
    );
    await copier.copyReferences({ ...object, metadata: { ...object.metadata, namespace } });
    return translation.toCopy(object);
  };
  const { discovery } = sandbox;
  return {
    ...sandbox,
    target: real.target,
    discovery: {
      version: () => discovery.version(),
      gitVersion: async () => real.gitVersion ?? discovery.gitVersion(),
      find: (apiVersion, kind) => discovery.find(apiVersion, kind),
      findAnyVersion: (group, kind) => discovery.findAnyVersion(group, kind),
      all: () => discovery.all(),
      invalidate: () => discovery.invalidate(),
    },
    async get(address, options) {
      await copier.copy(toName(address));
      return optional(await sandbox.get(address, options));
    },
    async list(selection, options) {
      // A run reads the state Secrets that it needs by name, so they are not all copied.
      if (!selection.labelSelector?.includes("keelson/state") && selection.resource.kind !== "Node")
        await copier.copyAll(selection.resource, selection);
      return (await sandbox.list(selection, options)).map(toReal);
    },
    apply: async (address, body, options) =>
      toReal(await sandbox.apply(address, await prepare(address, body), options)),
    create: async (collection, body, options) =>
      toReal(await sandbox.create(collection, await prepare(collection, body), options)),
    put: async (address, body, options) => toReal(await sandbox.put(address, await prepare(address, body), options)),
    async patch(address, patch, options) {
      await copier.copy(toName(address));
      return toReal(await sandbox.patch(address, translation.toCopy(patch), options));
    },
    async delete(address, options) {
      await copier.copy(toName(address));
      return optional(
        await sandbox.delete(address, { ...options, preconditions: translation.toCopy(options?.preconditions) }),
      );
    },
    follow: (selection) => translated(sandbox.follow(selection), toReal),
  };
}
