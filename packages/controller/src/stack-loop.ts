import { errorMessage } from "@keelson/core";
import { type Observation, type Skip, accountName, flagName } from "../../engine/src/controlling";
import type { Access } from "./access";
import { BackOff } from "./back-off";
import type { Events, Notice } from "./events";
import { skipNotice } from "./notices";
import { type PassContext, type PassResult, takePass } from "./pass";
import type { Lane, Queue } from "./queue";
import type { Listing } from "./summaries";
import { StackWatches, type Watches } from "./watches";

/** What all stacks of one leader share. */
export interface Shared {
  access: Access;
  watches: Watches;
  queue: Queue;
  events: Events;
  signal: AbortSignal;
  /** Makes discovery ask the server again, since kinds may have come or gone. */
  refreshKinds(): void;
  count(stack: StackLoop, result: Parameters<PassContext["count"]>[0], amount: number): void;
}

/** A stack with more objects than this is large. */
const LARGE = 500;
/** How long the next pass waits, in milliseconds. Each further wait in a row is twice as long. */
const RETRY = { soon: { first: 100, most: 1_000 }, later: { first: 1_000, most: 120_000 } };
/** An ordinary run holds the lock for less than this, and is worth no Event. */
const BRIEF_LOCK = 5_000;
/** The most Events that one pass writes about what it leaves as it is. */
const MOST_NOTICES = 20;
/** Timers overflow after 24 days, and the server's clock may move. */
const LONGEST_WAIT = 86_400_000;

/** Looks after one stack: a pass whenever it may have changed, and never two at once. */
export class StackLoop {
  /** What the latest pass that got to the objects has seen, without the findings. */
  seen: Observation | undefined;
  skip: Skip | undefined;
  private state: "idle" | "queued" | "running" | "stopped" = "idle";
  private lane: Lane | undefined;
  private isDue = false;
  private latest = Promise.resolve();
  private timer: NodeJS.Timeout | undefined;
  private retries = { kind: undefined as PassResult["retry"], count: 0, since: 0 };
  private said = new Set<string>();
  private readonly backOff = new BackOff();
  private readonly watches: StackWatches;

  constructor(
    public listing: Listing,
    private readonly shared: Shared,
  ) {
    this.watches = new StackWatches(shared.watches, (key, isNotable) => {
      const isPolled = this.state === "idle" && this.skip?.reason === "locked";
      if (!isPolled && (isNotable || this.seen?.tested.includes(key))) this.request("changed");
    });
  }

  get isBusy(): boolean {
    return this.state === "queued" || this.state === "running";
  }

  update(listing: Listing): void {
    const earlier = this.listing;
    this.listing = listing;
    if (listing.digest === earlier.digest) return;
    this.backOff.clear();
    this.shared.refreshKinds();
    this.request("changed");
  }

  request(wanted: Lane): void {
    const lane = this.listing.reconcile && this.listing.objects > LARGE ? "large" : wanted;
    if (this.state === "running") this.isDue = true;
    // A stack that waits for a routine look goes ahead once something happens in it.
    if (this.state !== "idle" && !(this.state === "queued" && this.lane === "routine" && lane === "changed")) return;
    [this.state, this.lane] = ["queued", lane];
    this.shared.queue.add(lane, async () =>
      this.state === "queued" && !this.shared.signal.aborted ? (this.latest = this.run()) : undefined,
    );
  }

  /** Resolves once a pass that has begun has ended. That goes on, since the destruction of a stack deletes its summary half way. */
  stop(): Promise<void> {
    this.state = "stopped";
    clearTimeout(this.timer);
    this.watches.close();
    return this.latest;
  }

  private async run(): Promise<void> {
    [this.state, this.isDue] = ["running", false];
    clearTimeout(this.timer);
    const pass = await this.pass().catch((error: unknown): PassResult => {
      const skip: Skip = { reason: "error", message: errorMessage(error) };
      return { skip, standing: [skipNotice(skip)], retry: "later" };
    });
    if (this.state !== "running" || this.shared.signal.aborted) return;
    this.state = "idle";
    const { retries } = this;
    this.retries =
      pass.retry === retries.kind
        ? { ...retries, count: retries.count + 1 }
        : { kind: pass.retry, count: 0, since: Date.now() };
    this.takeIn(pass);
    this.scheduleAfter(pass);
  }

  private async pass(): Promise<PassResult> {
    const { listing, shared } = this;
    if (!listing.reconcile) return { skip: listing.skip, standing: [skipNotice(listing.skip)] };
    const {
      owner: { name, stack, stateNamespace },
      reconcile,
    } = listing;
    const account = accountName(stateNamespace, reconcile);
    const removeAdditions = reconcile.mode === "repair" && reconcile.removeAdditions;
    if (this.retries.kind === "later") shared.refreshKinds();
    const ended = new AbortController();
    const stop = (): void => ended.abort();
    let limit: NodeJS.Timeout | undefined;
    shared.signal.addEventListener("abort", stop);
    try {
      return await takePass({
        reconcile,
        backOff: this.backOff,
        invocation(seconds, options) {
          clearTimeout(limit);
          limit = setTimeout(stop, seconds * 1_000);
          return {
            settings: { ...shared.access.choice, name, stack, stateNamespace, signal: ended.signal },
            options: { timeout: "15s", patience: "15s", lockTimeout: 0, parallel: 8, removeAdditions, ...options },
            driver: shared.access.driver(account),
            nameOption: flagName,
          };
        },
        watch: (objects) => this.watches.set(account, objects),
        announce: (notice) => this.announce(notice),
        count: (result, amount = 1) => shared.count(this, result, amount),
      });
    } finally {
      clearTimeout(limit);
      shared.signal.removeEventListener("abort", stop);
    }
  }

  private announce(notice: Notice): void {
    const { owner, subject, reconcile } = this.listing;
    void this.shared.events.send(owner.id, notice, subject, reconcile && accountName(owner.stateNamespace, reconcile));
  }

  /** Each standing notice is announced once. What was known before a lock still holds during it. */
  private takeIn({ skip, seen, standing }: PassResult): void {
    const isLocked = skip?.reason === "locked";
    this.skip = skip;
    if (!isLocked) this.seen = seen && { ...seen, findings: [] };
    if (isLocked && Date.now() - this.retries.since < BRIEF_LOCK) return;
    const news = standing.filter(({ message }) => !this.said.has(message));
    for (const notice of news.slice(0, MOST_NOTICES)) this.announce(notice);
    if (news.length > MOST_NOTICES)
      this.announce({
        type: "Warning",
        reason: "NotRepaired",
        message: `${news.length - MOST_NOTICES} more objects have drifted. The command status lists them.`,
      });
    this.said = new Set([...(isLocked ? this.said : []), ...standing.map(({ message }) => message)]);
  }

  private scheduleAfter({ retry, wait = Infinity, seen, skip }: PassResult): void {
    // The objects of a run that is under way change all the time, so a locked stack is only polled.
    if (this.isDue && skip?.reason !== "locked") return this.request("changed");
    const pause = retry ? Math.min(RETRY[retry].first * 2 ** this.retries.count, RETRY[retry].most) : Infinity;
    // The server's clock is read to the second.
    const next = Math.min(pause, wait, (seen?.nextEnd ?? Infinity) + 1_000);
    if (next < Infinity)
      this.timer = setTimeout(
        () => this.request(retry === "later" ? "routine" : "changed"),
        Math.min(next, LONGEST_WAIT),
      );
  }
}
