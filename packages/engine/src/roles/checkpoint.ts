import type { Inventory } from "../state/inventory";
import type { Work } from "./role";

const saves = new WeakMap<Inventory, Promise<unknown>>();

/** Stores the inventory in mid-run, for a fact that a crash must not lose. Saves take turns, each on the version of the last. */
export function checkpoint({ inventory, write }: Work): Promise<void> {
  const save = (): Promise<void> => write((request) => inventory.save(request));
  const done = (saves.get(inventory) ?? Promise.resolve()).then(save, save);
  saves.set(inventory, done);
  return done;
}
