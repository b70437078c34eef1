import { randomBytes } from "node:crypto";
import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import type { Address, Cluster, KubeObject, RequestOptions } from "@keelson/cluster";
import { errorMessage } from "@keelson/core";
import { answered, unless } from "../refusals/answers";
import { formatDuration } from "../model/durations";
import { DiagnosticError, option } from "../model/errors";
import { KNOWN } from "../session/connection";
import type { Session } from "../session/session";
import { STATE_LABEL, STATE_OF_LABEL } from "./state-secrets";

const LEASE = 15_000;
const RENEW_EVERY = 3_000;
/** Writing pauses this long before the lease runs out, so that no write is still on its way when it does. */
const MARGIN = 3_000;

type Lease = KubeObject & {
  spec?: { holderIdentity?: string; acquireTime?: string; renewTime?: string; leaseDurationSeconds?: number };
};

const microTime = (): string => new Date().toISOString().replace("Z", "000Z");

/** Measures the time from now on by two clocks: the steady one stands still while a laptop sleeps, and the other can be set back. */
function stopwatch(): () => number {
  const [steady, wall] = [performance.now(), Date.now()];
  return () => Math.max(performance.now() - steady, Date.now() - wall);
}

/** The run that holds a lock, unless it has stopped renewing it. */
export function activeHolder(lease: KubeObject | undefined): { holder: string; since: string | undefined } | undefined {
  const { holderIdentity: holder, renewTime = "", acquireTime: since } = (lease as Lease | undefined)?.spec ?? {};
  return holder && Date.now() - Date.parse(renewTime) < LEASE ? { holder, since } : undefined;
}

/** Keeps two runs from writing one stack at once. It is a Lease, so a dead holder's lock expires by itself. */
export class Lock {
  private readonly holder = `${process.env.USER ?? process.env.USERNAME ?? "keelson"}@${hostname()} (process ${process.pid}, ${randomBytes(4).toString("hex")})`;
  private readonly acquireTime = microTime();
  private readonly began = Date.now();
  private readonly released = new AbortController();
  private readonly cluster: Cluster;
  private readonly address: Address;
  private lease: Lease | undefined;
  private sinceRenewal = (): number => Infinity;
  /** Whether a request to take the lease is unanswered, so that it may be ours without our knowing. */
  private unsure = false;
  private renewal: Promise<void> = Promise.resolve();
  /** The other holder that the user has been told of. */
  private announced: string | undefined;
  private lost: DiagnosticError | undefined;

  constructor(private readonly session: Session) {
    this.cluster = session.connections.home.cluster;
    this.address = { resource: KNOWN.leases, namespace: session.owner.stateNamespace, name: session.owner.stateName };
  }

  /** Rejects with a 404 if the state namespace doesn't exist. */
  async acquire(): Promise<void> {
    const deadline = Date.now() + this.session.limits.lockTimeout;
    let free: Lease | undefined;
    while (!(await this.take(free))) free = await this.untilFree(deadline);
    this.renewal = this.keepRenewing();
  }

  /** Resolves when it is safe to write, which it isn't while the lease may have run out. */
  async held(): Promise<void> {
    while (!this.lost && this.sinceRenewal() > LEASE - MARGIN) {
      if (this.session.signal.aborted) throw this.session.signal.reason;
      await sleep(100);
    }
    if (this.lost) throw this.lost;
    if (this.released.signal.aborted)
      throw new DiagnosticError("stale-plan", "The run has ended, and no longer holds the stack's lock.");
  }

  async unlock(options: RequestOptions): Promise<void> {
    this.released.abort();
    await this.renewal;
    let lease: Lease | undefined = this.unsure ? await this.cluster.get(this.address, options) : this.lease;
    while (!this.lost && lease?.spec?.holderIdentity === this.holder) {
      const { uid, resourceVersion } = lease.metadata;
      try {
        await this.cluster.delete(this.address, { ...options, preconditions: { uid, resourceVersion } });
        return;
      } catch (error) {
        // A renewal that we cut off may have landed.
        if (!answered(error, 409)) throw error;
        lease = await this.cluster.get(this.address, options);
      }
    }
  }

  /** Waits until nobody else holds the lease. Resolves to the Lease to write over, if one is left. */
  private async untilFree(deadline: number): Promise<Lease | undefined> {
    const { signal, limits, report } = this.session;
    let seen: { version: string | undefined; since: number } | undefined;
    for (;;) {
      const current: Lease | undefined = await this.cluster.get(this.address, { signal });
      const { holderIdentity: holder, leaseDurationSeconds = 0, renewTime = "" } = current?.spec ?? {};
      if (!current || !holder || holder === this.holder) return current;

      const version = current.metadata.resourceVersion;
      if (!seen || seen.version !== version) seen = { version, since: Date.now() };
      const duration = leaseDurationSeconds * 1000 || LEASE;
      const looksExpired = Date.now() - Date.parse(renewTime) > duration;
      const silence = Date.now() - seen.since;
      // Clocks differ, so a lease that looks expired must also be seen to miss a renewal.
      if (silence > duration || (looksExpired && silence > RENEW_EVERY + 1_000)) return current;
      if (Date.now() >= deadline + (looksExpired ? LEASE : 0)) {
        throw new DiagnosticError(
          "lock",
          `The stack is locked by ${holder}, and was not released within ${formatDuration(limits.lockTimeout)}.`,
          `Wait for that run, or raise ${option("lockTimeout")}. A dead run's lock expires by itself.`,
        );
      }
      if (this.announced !== holder) report.say("info", `Waiting for the lock, which is held by ${holder}.`);
      this.announced = holder;
      await sleep(Date.now() - this.began < LEASE ? 250 : 1_000);
    }
  }

  private async take(over: Lease | undefined): Promise<boolean> {
    const { signal } = this.session;
    signal.throwIfAborted();
    return this.write(over, { signal }).catch((error: unknown) => {
      this.unsure = signal.aborted;
      throw error;
    });
  }

  /** Takes or renews the lease, unless it has changed since it was read. */
  private async write(over: Lease | undefined, options: RequestOptions): Promise<boolean> {
    const sinceSent = stopwatch();
    const labels = { [STATE_LABEL]: "lock", [STATE_OF_LABEL]: this.session.owner.hash };
    const { uid, resourceVersion } = over?.metadata ?? {};
    const lease = {
      apiVersion: KNOWN.leases.apiVersion,
      kind: "Lease",
      metadata: { name: this.address.name, uid, resourceVersion, labels },
      spec: {
        holderIdentity: this.holder,
        leaseDurationSeconds: LEASE / 1000,
        acquireTime: this.acquireTime,
        renewTime: microTime(),
      },
    };
    const urgent = { ...options, urgent: true };
    const written = await (over
      ? this.cluster.put(this.address, lease, urgent).catch(unless(404, 409))
      : this.cluster.create(this.address, lease, urgent).catch(unless(409)));
    if (written) [this.lease, this.sinceRenewal] = [written, sinceSent];
    return written !== undefined;
  }

  private async keepRenewing(): Promise<void> {
    const { signal } = this.released;
    try {
      for (;;) {
        // A run that only waits for a promise which can never settle must be seen to have nothing left to do.
        await sleep(RENEW_EVERY, undefined, { signal, ref: false });
        const options = { signal, urgent: true };
        while (!(await this.write(this.lease, options))) {
          const current: Lease | undefined = await this.cluster.get(this.address, options);
          const holder = current?.spec?.holderIdentity;
          if (holder !== this.holder) throw new Error(holder ? `${holder} has taken it` : "its Lease was deleted");
          this.lease = current;
        }
      }
    } catch (error) {
      if (signal.aborted) return;
      this.lost = new DiagnosticError(
        "lock",
        `This run lost the stack's lock, and stopped writing: ${errorMessage(error)}.`,
        `Run again.`,
      );
      this.session.stop(this.lost);
    }
  }
}
