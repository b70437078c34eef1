import { createHash } from "node:crypto";

/** Choices that depend on nothing but the seed. */
export function dice(seed: string) {
  let count = 0;
  const fraction = () => createHash("sha256").update(`${seed}/${count++}`).digest().readUInt32BE() / 2 ** 32;
  const below = (limit: number) => Math.floor(fraction() * limit);
  return {
    below,
    chance: (probability: number) => fraction() < probability,
    pick: <T>(items: readonly T[]) => items[below(items.length)]!,
  };
}
export type Dice = ReturnType<typeof dice>;
