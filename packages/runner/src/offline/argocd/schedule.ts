import { memo } from "@keelson/engine";

/** The earliest waves that meet a growing set of constraints. */
export class Schedule<T> {
  private readonly waves = new Map<T, number>();
  /** By item: the items that come after it, and by how many waves. */
  private readonly later = new Map<T, Map<T, number>>();
  private readonly earlier = new Map<T, Set<T>>();

  /** @param pinned the items whose waves are given, and never move */
  constructor(private readonly pinned: ReadonlyMap<T, number>) {}

  wave(item: T): number {
    return this.pinned.get(item) ?? this.waves.get(item) ?? 0;
  }

  needsOf(item: T): Iterable<T> {
    return this.earlier.get(item) ?? [];
  }

  /** Puts an item at least `gap` waves after another, unless that contradicts an earlier constraint. */
  order(item: T, needed: T, gap: number): void {
    if (!this.raise(item, this.wave(needed) + gap, needed)) return;
    const followers = memo(this.later, needed, () => new Map<T, number>());
    followers.set(item, Math.max(gap, followers.get(item) ?? 0));
    memo(this.earlier, item, () => new Set<T>()).add(needed);
  }

  /** Moves an item to a wave or later, with all that follows it. Returns false, and moves nothing, if `fixed` would move too. */
  raise(item: T, wave: number, fixed?: T): boolean {
    const moved = new Map<T, number>();
    const queue: [T, number][] = [[item, wave]];
    for (const [next, least] of queue) {
      if (this.pinned.has(next) || least <= (moved.get(next) ?? this.wave(next))) continue;
      if (next === fixed) return false;
      moved.set(next, least);
      for (const [follower, gap] of this.later.get(next) ?? []) queue.push([follower, least + gap]);
    }
    for (const [one, to] of moved) this.waves.set(one, to);
    return true;
  }

  /** Moves an item as late as it can go without moving another. */
  postpone(item: T, last: number): void {
    const followers = [...(this.later.get(item) ?? [])];
    this.raise(
      item,
      followers.reduce((least, [follower, gap]) => Math.min(least, this.wave(follower) - gap), last),
    );
  }
}
