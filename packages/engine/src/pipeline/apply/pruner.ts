import type { Action, Removal } from "../../model/actions";
import { memo } from "../../model/collections";
import { Skipped } from "../../model/errors";
import { formatTitle } from "../../model/identity";
import { reachableFrom } from "../../model/order";
import { predecessorsAmong } from "../../model/predecessors";
import { startInBatches } from "../../session/pacing";
import type { Inventory } from "../../state/inventory";
import type { Roles } from "../role";
import type { ApplyContext } from "./context";
import { executeRemoval } from "./execute";
import { removalOrder } from "./removal-order";
import type { Tracker } from "./tracker";

/** Carries out one plan's removals, each once those that depend on it are gone. */
export class Pruner {
  private readonly started = new Map<Removal, Promise<void>>();
  private readonly finished = new Set<Removal>();
  private readonly order: ReturnType<typeof removalOrder>;
  /** By key: the removals that delete an object. */
  private readonly deleting: Map<string, Removal>;
  private firstRemoved: Promise<unknown> | undefined;

  /** @param begin gives what it takes to carry out a removal */
  constructor(
    private readonly removals: readonly Removal[],
    private readonly inventory: Inventory,
    private readonly roles: Roles,
    private readonly begin: (removal: Removal) => { tracker: Tracker; work: ApplyContext },
  ) {
    this.order = removalOrder(removals);
    this.deleting = new Map(removals.flatMap((removal) => (removal.deletes ? [[removal.entry.key, removal]] : [])));
  }

  /** Removes the objects that a resource had under other names, ahead of their turn. Other objects go only for one that was refused. */
  async removePredecessors({ node, needsRoom }: Action): Promise<void> {
    const found = predecessorsAmong(
      this.removals.map(({ entry }) => entry),
      node,
    );
    const own = this.removals.filter(({ entry }) => (needsRoom ? found.likely : found.own).includes(entry));
    await Promise.all(
      [...reachableFrom(own, this.order.waitsFor)].map((removal) => this.remove(removal, { early: true })),
    );
  }

  /**
   * Resolves to whether all have succeeded.
   * @param hasRoom as for `startInBatches`
   */
  async removeAll(hasRoom: () => Promise<unknown>): Promise<boolean> {
    return (await startInBatches(this.removals, (removal) => this.remove(removal), hasRoom)).length === 0;
  }

  /** Waits for the removals that have begun, and resolves to the others. */
  async settle(): Promise<Removal[]> {
    await Promise.allSettled(this.started.values());
    // An entry that went with another is dropped only once that one is known to be gone.
    for (const removal of this.started.keys()) {
      const carrier = this.carrierFor(removal);
      if (carrier && this.finished.has(carrier)) this.inventory.fold(removal.entry.key, "remove");
    }
    return this.removals.filter((removal) => !this.started.has(removal));
  }

  /** The removal of the entry that `deletedWith` names, if that deletes its object. */
  private carrierFor({ entry: { deletion } }: Removal): Removal | undefined {
    const carrier = deletion.deletedWith ? this.deleting.get(deletion.deletedWith) : undefined;
    return carrier && !carrier.entry.deletion.deletedWith ? carrier : undefined;
  }

  private remove(removal: Removal, { early = false } = {}): Promise<void> {
    return memo(this.started, removal, async () => {
      const { tracker, work } = this.begin(removal);
      try {
        await Promise.resolve();
        if (!early && !this.order.first.has(removal))
          await (this.firstRemoved ??= Promise.all([...this.order.first].map((other) => this.remove(other))));
        for (const dependent of this.order.waitsFor(removal)) {
          if (!this.finished.has(dependent)) tracker.blocked(formatTitle(dependent.entry));
          await this.remove(dependent, { early });
        }
        work.session.signal.throwIfAborted();
        if (!removal.deletes || !this.carrierFor(removal)) {
          await executeRemoval(removal, this.roles, work);
          this.inventory.fold(removal.entry.key, "remove");
        }
        this.finished.add(removal);
        work.waiter.noteProgress();
        tracker.done();
      } catch (error) {
        tracker.failed(error);
        throw new Skipped();
      }
    });
  }
}
