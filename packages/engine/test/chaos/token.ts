import { secretValue } from "./observe";
import type { Spec } from "./specs";

/** The life of the password that two Secrets hold: it changes only on request, and in both or in neither. */
export class Token {
  private readonly seen = new Set<string | undefined>([undefined]);
  private held: (string | undefined)[] = [undefined, undefined];
  /** What the last whole `up` that succeeded has deployed. Undefined once a later run has asked for another. */
  private settled: { value: string | undefined; round: number } | undefined;

  constructor(private readonly stack: string) {}

  get value(): string | undefined {
    return this.held[0];
  }

  /** Checks the Secrets after a run with these arguments. */
  async check([command, ...flags]: string[], { token }: Spec, ok: boolean): Promise<void> {
    const before = this.held;
    this.held = await Promise.all(["holder-a", "holder-b"].map((name) => secretValue(this.stack, name, "token")));
    const isPartial = flags.includes("--target") || flags.includes("--exclude");
    const asks = flags.includes("RandomPassword/*") && flags.includes("--replace");
    if (command === "destroy" || (command === "up" && (asks || token.round !== this.settled?.round)))
      this.settled = undefined;

    const { settled } = this;
    const goesBack = command === "rollback" || flags.includes("--atomic");
    if (settled)
      this.held.forEach((value, at) =>
        expect(goesBack ? [...this.seen] : [before[at], settled.value]).toContain(value),
      );
    if (ok && command !== "destroy" && (!isPartial || before[0] === before[1]) && this.held.every(Boolean))
      expect(this.held[1]).toBe(this.held[0]);
    if (ok && command === "up" && !isPartial) {
      expect(this.value).toEqual(settled?.value ?? expect.any(String));
      this.settled = { value: this.value, round: token.round };
    }
    for (const value of this.held) this.seen.add(value);
  }
}
