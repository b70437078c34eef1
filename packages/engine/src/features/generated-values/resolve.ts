import { type Generator, UNKNOWN, mapFields } from "@keelson/core";
import { type Identity, identityKey } from "../../model/identity";
import type { Placement, ResolveContext } from "../../pipeline/resolve/draft";
import type { ResolveStep } from "../../pipeline/resolve/steps";
import { objectEntry } from "../../roles/object/entry";
import {
  type GeneratedValues,
  ROTATION_ANNOTATION,
  currentValues,
  generatedFields,
  generatedValues,
  rotationIn,
} from "./secret-values";

/** Takes a generated Secret's values from the live object, and makes those that it lacks or that are to be rotated. */
async function keepGeneratedValues(
  generators: Record<string, Generator>,
  identity: Identity,
  { connectionKey }: Placement,
  { report, inventory, session }: ResolveContext,
): Promise<GeneratedValues> {
  const wanted = Object.entries(generators).flatMap(([key, { rotation }]) => (rotation ? [[key, rotation]] : []));
  const rotations = wanted.length > 0 ? JSON.stringify(Object.fromEntries(wanted.sort())) : undefined;
  if (!session) return { data: mapFields(generators, () => UNKNOWN), fresh: [], kept: {}, rotations };

  const live = await session.connections.get(connectionKey).read(identity);
  const entry = objectEntry(inventory?.entries.get(identityKey(identity)));
  // Adopting a Secret keeps its values, whatever they were made for.
  const ours = !live || session.owner.owns(live, entry?.uid);
  const isDue = (key: string): boolean => {
    const done = [live?.metadata.annotations?.[ROTATION_ANNOTATION], entry?.rotations].map((one) =>
      rotationIn(one, key),
    );
    const rotation = generators[key]?.rotation;
    return ours && rotation !== undefined && !done.includes(rotation);
  };
  const values = generatedValues(generators, currentValues(live, entry), isDue);
  report.redactor.addSecrets({ value: { kind: "Secret", data: values.data }, secrets: [["data"]] });
  return { ...values, rotations };
}

/** Gives each generated Secret its values. */
export const generateValues: ResolveStep = {
  afterNaming(draft, { context }) {
    const { body, identity, placement } = draft;
    if (body.role !== "object" || !body.generated || !identity) return undefined;
    return keepGeneratedValues(body.generated, identity, placement, context).then((values) =>
      draft.amend(generatedFields(values)),
    );
  },
};
