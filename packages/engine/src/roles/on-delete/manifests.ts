import type { OnDelete } from "@keelson/core";
import type { Step } from "../../events";
import { NAMESPACE, groupKindOf, keyOf, titleOf } from "../../identity";
import { fieldsOf } from "../../objects/field-sets";
import type { Managed } from "../../objects/managed";
import type { State } from "../../resolve/node";
import { unless } from "../../run/answers";
import { describeOwner, stackOf } from "../../run/owner";
import { Refusal } from "../../run/report";
import { partOf } from "../action";
import { type Carrier, carry, stepFor, unmarked, unownedManager } from "../carried";

interface PlannedManifest {
  managed: Managed;
  step: Step;
  createOnly: boolean;
}

const WAY_OUT = "Delete that object first, or drop this action with the command forget.";

/** The manifests of an action, after the namespace if that has to be made. */
async function manifestsOf(carrier: Carrier, stored: State): Promise<Managed[]> {
  const { manifests = [], createNamespace, namespace: name } = stored.value as unknown as OnDelete;
  const own = await Promise.all(manifests.map((_, index) => carry(carrier, partOf(stored, ["manifests", index]))));
  const namespace = { apiVersion: "v1", kind: "Namespace", metadata: { name } };
  const written = own.filter(({ identity }) => groupKindOf(identity) === NAMESPACE);
  const implied =
    createNamespace &&
    !written.some(({ identity }) => identity.name === name) &&
    (await carrier.site.read({ ...namespace, name }).then((live) => !live, unless(403)));
  return [
    ...(implied ? [await carry(carrier, { value: namespace, secrets: [] })] : []),
    ...written,
    ...own.filter((one) => !written.includes(one)),
  ];
}

/**
 * Plans what an action applies.
 * @param begun the keys of the objects that an earlier attempt may have created
 */
export async function planManifests(
  carrier: Carrier,
  stored: State,
  begun: readonly string[],
): Promise<PlannedManifest[]> {
  const { createOnly = false } = stored.value as unknown as OnDelete;
  const { owner } = carrier.planning.session;
  return Promise.all(
    (await manifestsOf(carrier, stored)).map(async (managed) => {
      const { identity } = managed;
      const live = await carrier.site.read(identity);
      const resumed = live && begun.includes(keyOf(identity)) && fieldsOf(live, unownedManager(managed));
      const mustBeNew = createOnly && !resumed && groupKindOf(identity) !== NAMESPACE;
      if (live && (mustBeNew || (stackOf(live) && !owner.marks(live)))) {
        throw new Refusal(
          `It is to apply ${titleOf(identity)} at deletion, but that exists, and belongs to ${describeOwner(live)}. ${WAY_OUT}`,
        );
      }
      const details = { verified: false, note: "applied at deletion" };
      const step = stepFor(live ? "update" : "create", managed, details, unmarked(managed));
      return { managed, step, createOnly: mustBeNew };
    }),
  );
}
