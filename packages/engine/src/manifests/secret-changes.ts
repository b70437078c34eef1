import { replaceSecrets, sameData } from "@keelson/core";
import { type Action, makesChanges, plannedObject } from "../model/actions";

/** Whether an action gives a secret part of its object another value. */
export function changesSecrets(action: Action): boolean {
  const secretsIn = (object: unknown): unknown[] => {
    const parts: unknown[] = [];
    replaceSecrets(object, action.desired?.secrets ?? [], (part) => parts.push(part));
    return parts;
  };
  return makesChanges(action) && !sameData(secretsIn(action.live), secretsIn(plannedObject(action)));
}
