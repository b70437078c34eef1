import type { KubeObject, RequestOptions } from "@keelson/cluster";
import type { ObjectName } from "../../identity";
import { answered } from "../../run/answers";
import { OWNER_ANNOTATION, type Owner, STACK_LABEL, shortHash, stackOf } from "../../run/owner";
import type { Site } from "../../run/site";

/** The manifest of a `shared` object carries it, which tells other stacks that they may come to own the object. */
const SHARED_ANNOTATION = "keelson/shared";
/** One annotation for each stack that needs an object which another one owns. Its value is that stack's id. */
const NEEDED_BY = "keelson/needed-by.";
const MAX_ATTEMPTS = 20;

/** A merge patch of an object's labels and annotations. */
interface Marks {
  labels?: Record<string, string | null>;
  annotations: Record<string, string | null>;
}

const needOf = (id: string): string => NEEDED_BY + shortHash(id);

/** The stacks that need an object, beside its owner. */
export function guestsOf({ metadata }: KubeObject): string[] {
  return Object.entries(metadata.annotations ?? {}).flatMap(([key, id]) => (key.startsWith(NEEDED_BY) ? [id] : []));
}

/** Whether another stack has made the object for whoever needs it. */
export function isOnOffer(live: KubeObject, owner: Owner): boolean {
  return stackOf(live) !== undefined && !owner.marks(live) && SHARED_ANNOTATION in live.metadata.annotations!;
}

function ownedBy(id: string): Marks {
  return {
    labels: { [STACK_LABEL]: shortHash(id) },
    annotations: { [OWNER_ANNOTATION]: id, [SHARED_ANNOTATION]: "true", [needOf(id)]: null },
  };
}

/** Puts the stack down as needing an object or, with `claim`, as the owner of one that has none. */
export function joining(live: KubeObject, owner: Owner, claim: boolean): Marks | undefined {
  if (!stackOf(live)) return claim ? ownedBy(owner.id) : undefined;
  if (!isOnOffer(live, owner) || guestsOf(live).includes(owner.id)) return undefined;
  return { annotations: { [needOf(owner.id)]: owner.id } };
}

/** Takes the stack off an object. If it is the owner, the next stack that needs the object becomes that. */
export function leaving(live: KubeObject, owner: Owner): Marks | undefined {
  const guests = guestsOf(live);
  if (!owner.marks(live)) return guests.includes(owner.id) ? { annotations: { [needOf(owner.id)]: null } } : undefined;
  const heir = guests.find((id) => id !== owner.id);
  return heir ? ownedBy(heir) : { labels: { [STACK_LABEL]: null }, annotations: { [OWNER_ANNOTATION]: null } };
}

/** Writes the marks that `change` gives for the object as it is at that very moment. Resolves to the object. */
export async function remark(
  { site, object, owner }: { site: Site; object: ObjectName; owner: Owner },
  change: (live: KubeObject) => Marks | undefined,
  request: RequestOptions & { dryRun?: boolean },
): Promise<KubeObject | undefined> {
  for (let attempt = 1; ; attempt++) {
    const live = await site.read(object);
    const marks = live && change(live);
    if (!marks) return live;
    const patch = { metadata: { ...marks, resourceVersion: live.metadata.resourceVersion } };
    try {
      const options = { ...request, fieldManager: owner.patchManager("shared") };
      return await site.cluster.patch((await site.addressOf(object))!, patch, options);
    } catch (error) {
      if (!answered(error, 404, 409) || attempt === MAX_ATTEMPTS) throw error;
    }
  }
}
