import { setTimeout as sleep } from "node:timers/promises";
import { errorMessage } from "@keelson/core";
import type { StackEvent } from "@keelson/engine";
import type { Input } from "@keelson/runner";
import type { Answer } from "@keelson/ui";
import { InputWatcher } from "../../launch/input-watcher";
import { Observed, ObservedClusters } from "./observed-clusters";

/** An editor's save is often several writes, so an attempt starts once there has been none for this many milliseconds. */
const SETTLE = 150;
/** The least time between two attempts that no person has asked for, in milliseconds. */
const PAUSE = 1_000;
/** How long a request waits for the look at the clusters, and when that look counts as unanswered, in milliseconds. */
const [BRIEFLY, SILENCE] = [250, 4_000];

/** What one attempt at an answer reports, so that a change in what it has read can be noticed. */
export interface Attempt {
  signal: AbortSignal;
  onInput(input: Input): void;
  /** @param run tells the events of several runs apart */
  onEvent(event: StackEvent, run?: unknown): void;
}

export interface AnswerOptions {
  kubeconfig: string | undefined;
  /** Resolves to why no attempt can be made now. */
  obstacle?: (() => Promise<string | undefined>) | undefined;
  /** Whether a saved file starts an attempt though no page is asking. */
  isEager?: boolean;
  /** How long an answer holds, in milliseconds. @default until something that it has read changes */
  lifetime?: number;
}

/** An answer that comes from running programs, and is made again when a file or an object that it has read changes. */
export class LiveAnswer<T> {
  latest: Answer<T> = { attempt: 0, isBusy: true };
  private readonly inputs: InputWatcher;
  private readonly clusters: ObservedClusters;
  private current: AbortController | undefined;
  /** Settles once every attempt so far has ended. */
  private ended: Promise<unknown> = Promise.resolve();
  private checking: { since: number; done: Promise<void> } | undefined;
  private timer: NodeJS.Timeout | undefined;
  private isOutdated = true;
  private wasObstructed = false;
  private notBefore = 0;
  private expires = Infinity;

  constructor(
    private readonly options: AnswerOptions,
    private readonly work: (attempt: Attempt) => Promise<T>,
  ) {
    this.inputs = new InputWatcher(() => this.noteSave(), options.kubeconfig);
    this.clusters = new ObservedClusters(options.kubeconfig);
    if (options.isEager) this.start();
  }

  /** @param replacing the number of an attempt that the user wants made again */
  async read(replacing?: number): Promise<Answer<T>> {
    if (replacing === this.latest.attempt) this.start();
    if (!this.current && !this.isOutdated) {
      this.checking ??= { since: Date.now(), done: this.check().finally(() => (this.checking = undefined)) };
      await Promise.race([this.checking.done, sleep(BRIEFLY)]);
    }
    if (!this.current && this.isOutdated && Date.now() >= this.notBefore) this.start();
    const isSilent = this.checking !== undefined && Date.now() - this.checking.since > SILENCE;
    const warning = this.latest.warning ?? (isSilent ? "The cluster doesn't answer." : undefined);
    return { ...this.latest, isBusy: this.current !== undefined || this.isOutdated, warning };
  }

  async stop(): Promise<void> {
    this.inputs.close();
    clearTimeout(this.timer);
    this.current?.abort();
    await Promise.all([this.ended, this.clusters.close()]);
  }

  private noteSave(): void {
    this.current?.abort();
    [this.current, this.isOutdated, this.notBefore] = [undefined, true, Date.now() + SETTLE];
    clearTimeout(this.timer);
    if (this.options.isEager) this.timer = setTimeout(() => this.current ?? this.start(), SETTLE);
  }

  private async check(): Promise<void> {
    const { attempt } = this.latest;
    const obstacle = await this.options.obstacle?.();
    const { hasChanged, failures } = obstacle ? { hasChanged: false, failures: [] } : await this.clusters.check();
    if (this.current || attempt !== this.latest.attempt) return;
    this.latest = { ...this.latest, warning: this.latest.error ? undefined : (obstacle ?? failures[0]) };
    this.isOutdated ||= !obstacle && (hasChanged || this.wasObstructed || Date.now() > this.expires);
  }

  private start(): void {
    this.current?.abort();
    this.current = new AbortController();
    this.isOutdated = false;
    this.inputs.reset();
    this.clusters.reset();
    this.ended = Promise.all([this.ended, this.attempt(this.current.signal)]);
  }

  private async attempt(signal: AbortSignal): Promise<void> {
    const observed = new Observed();
    const obstacle = await this.options.obstacle?.();
    const attempt: Attempt = {
      signal,
      onInput: (input) => signal.aborted || this.inputs.add(input),
      onEvent: (event, run) => observed.note(event, run),
    };
    const found = obstacle
      ? { error: obstacle }
      : await this.work(attempt).then(
          (value) => ({ value }),
          (error: unknown) => ({ error: errorMessage(error) }),
        );
    if (signal.aborted) return;
    const [now, took] = [Date.now(), Date.now() - observed.began];
    this.latest = { attempt: this.latest.attempt + 1, isBusy: false, time: new Date().toISOString(), ...found };
    this.clusters.follow(observed);
    [this.current, this.wasObstructed] = [undefined, obstacle !== undefined];
    this.notBefore = now + Math.max(PAUSE, took);
    this.expires = now + Math.max(this.options.lifetime ?? Infinity, 3 * took);
  }
}
