import { setTimeout as sleep } from "node:timers/promises";

/** Resolves to whether a condition came true within `limit` milliseconds. */
export async function until(isTrue: () => Promise<boolean>, limit: number): Promise<boolean> {
  for (const deadline = Date.now() + limit; !(await isTrue()); await sleep(100))
    if (Date.now() > deadline) return false;
  return true;
}
