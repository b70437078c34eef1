import { type Finding, NO_MANAGER, type Step, isEditor } from "../../engine/src/controlling";

/** How many repairs of one field are made within how many milliseconds. A person gets more than a program, for a shorter time. */
const ALLOWED = { program: { count: 5, within: 3_600_000 }, person: { count: 30, within: 300_000 } };

interface Contest {
  id: string;
  /** What is contested, for a message. */
  what: string;
  allowed: { count: number; within: number };
}

function contestsIn(key: string, { changes }: Step): Contest[] {
  if (!changes) return [{ id: key, what: "Something keeps deleting it", allowed: ALLOWED.person }];
  return changes.map(({ path, drift }) => {
    const manager = typeof drift === "string" && drift !== NO_MANAGER ? drift : undefined;
    const allowed = manager && !isEditor(manager) ? ALLOWED.program : ALLOWED.person;
    return { id: `${key} ${path} ${allowed.count}`, what: `${manager ?? "Something"} keeps changing ${path}`, allowed };
  });
}

/** Keeps the controller from fighting over a field, which would restart pods and load the server for ever. */
export class BackOff {
  /** By contest: when each of its recent repairs stops counting. */
  private readonly ends = new Map<string, number[]>();

  note(key: string, step: Step, now = Date.now()): void {
    for (const [id, ends] of this.ends) if (ends.at(-1)! <= now) this.ends.delete(id);
    for (const { id, allowed } of contestsIn(key, step))
      this.ends.set(id, [...(this.ends.get(id) ?? []), now + allowed.within].slice(-allowed.count));
  }

  /** Why an object is not repaired now, and for how many milliseconds. Returns undefined if it may be. */
  find({ key, step }: Finding, now = Date.now()): { message: string; wait: number } | undefined {
    for (const { id, what, allowed } of contestsIn(key, step)) {
      const ends = this.ends.get(id) ?? [];
      if (ends.length < allowed.count || ends[0]! <= now) continue;
      const rate = `${allowed.count} times in ${allowed.within / 60_000} minutes`;
      return {
        message: `${what}, so it is repaired at most ${rate}. Stop that, or leave the field out with ignoreChanges.`,
        wait: ends[0]! - now,
      };
    }
    return undefined;
  }

  /** A deployment may have ended the dispute. */
  clear(): void {
    this.ends.clear();
  }
}
