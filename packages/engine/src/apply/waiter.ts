import { setTimeout as sleep } from "node:timers/promises";
import type { Address, KubeObject } from "@keelson/cluster";
import { JOB, groupKindOf } from "../identity";
import { withValue } from "../objects/edits";
import type { Survey } from "../plan/survey";
import type { Policy } from "../resolve/node";
import type { Work } from "../roles/role";
import { formatDuration } from "../run/durations";
import { Refusal } from "../run/report";
import type { Session } from "../run/session";
import type { Site } from "../run/site";
import { diagnose, watchedProblems } from "./diagnosis";
import { rerunHint, whatHolds } from "./hints";
import { type Sighting, observe } from "./observer";
import { Vigil } from "./vigil";

/** Waits for objects to be ready, or gone, on watches that the whole run shares. */
export class Waiter {
  private progressAt = Date.now();
  /** By UID: the last states of objects that were watched ahead and have gone. */
  private readonly ended = new Map<string | undefined, KubeObject>();

  constructor(
    private readonly session: Session,
    private readonly survey: Survey,
  ) {}

  /** Patience runs out only while nothing in the stack gets anywhere. */
  noteProgress(): void {
    this.progressAt = Date.now();
  }

  /** An object's states, for as long as the caller reads them. */
  observe(site: Site, address: Address, known?: KubeObject): AsyncGenerator<Sighting, never> {
    const selections = known && this.session.owner.marks(known) ? this.survey.selectionsFor(site, address) : [];
    const ended = this.ended.get(known?.metadata.uid);
    return observe(site, address, selections, ended ?? known, this.session.signal);
  }

  /** Starts watching for an object that is about to be created, so that its last state is seen however soon it goes. */
  async watchAhead(site: Site, address: Address): Promise<void> {
    for (const selection of this.survey.selectionsFor(site, address)) {
      const mirror = site.cluster.follow(selection);
      mirror.subscribe((object, deleted) => deleted && this.ended.set(object.metadata.uid, object), address);
      if (
        await mirror.synced.then(
          () => true,
          () => false,
        )
      )
        return;
    }
  }

  /** Resolves to the object once it is ready. Otherwise it throws, with the cause. */
  async ready(
    work: Work,
    site: Site,
    written: KubeObject,
    {
      policy = {},
      timeout = this.session.limits.timeout,
    }: { policy?: Pick<Policy, "waitUntil">; timeout?: number | undefined } = {},
  ): Promise<KubeObject> {
    const judge = await this.survey.judgeOf(site, written, policy);
    const { report } = this.session;
    const accept = (object: KubeObject, { note }: { note?: string | undefined }): KubeObject => {
      if (note) report.say("info", report.clean(note), work.subject);
      return object;
    };
    const fail = async (object: KubeObject, headline: string, remedy = ""): Promise<Refusal> =>
      new Refusal((await diagnose(this.session, site, object, headline)) + remedy);
    const first = judge(written);
    if (first.state === "ready") return accept(written, first);

    const vigil = new Vigil(this.session.limits, timeout, (object) => watchedProblems(site, object));
    const address = (await site.addressOf({ ...written, ...written.metadata }))!;
    const isJob = groupKindOf(written) === JOB;
    for await (const { object = written, gone } of this.observe(site, address, written)) {
      if (object.metadata.uid !== written.metadata.uid)
        throw new Refusal("Someone replaced it while it was awaited. Run again.");
      // A Job that its TTL removes is judged on what it last said, not on its being deleted.
      const verdict = judge(isJob ? withValue(object, ["metadata", "deletionTimestamp"], undefined) : object);
      if (verdict.state === "failed") throw await fail(object, `It failed: ${verdict.message}`, rerunHint(object));
      if (isJob && verdict.state === "ready") return accept(object, verdict);
      if (gone) throw new Refusal("It was deleted while it was awaited. Run again.");
      if (verdict.state === "ready") {
        if (vigil.trustsReadiness()) return accept(object, verdict);
        work.waiting("ready; making sure that it stays so");
        continue;
      }
      if (vigil.look(object, verdict.progress?.done)) this.noteProgress();
      const reason = vigil.reasonToGiveUp(this.progressAt);
      if (reason) throw await fail(object, `${reason}: ${verdict.message}`);
      work.waiting(verdict.message, verdict.progress, vigil.problems[0]?.message);
    }
    return written;
  }

  /** Waits for a deleted object to be gone. A finalizer that holds it is named, and never removed. */
  async gone(
    work: Work,
    site: Site,
    address: Address,
    leaving: KubeObject,
    timeout = this.session.limits.timeout,
  ): Promise<void> {
    const started = Date.now();
    for await (const { object = leaving, gone } of this.observe(site, address, leaving)) {
      if (gone || object.metadata.uid !== leaving.metadata.uid) return;
      if (Date.now() - started >= timeout) {
        const why = this.session.report.clean(whatHolds(object));
        throw new Refusal(
          `It is still there ${formatDuration(timeout)} after its deletion: ${why}. Keelson never removes a finalizer: see to its controller, then run again.`,
        );
      }
      work.waiting(whatHolds(object));
    }
  }

  /** Resolves to an object once something has created it, or to undefined after the timeout. */
  async exists(work: Work, site: Site, address: Address, timeout: number): Promise<KubeObject | undefined> {
    const deadline = Date.now() + timeout;
    const found = await site.cluster.get(address, { signal: this.session.signal });
    if (found) return found;
    for await (const { object, gone } of this.observe(site, address)) {
      if (object && !gone) return object;
      if (Date.now() >= deadline) break;
      work.waiting("it doesn't exist yet");
    }
    return undefined;
  }

  /** A CRD is established a moment before discovery lists it, and its instances need that. */
  async served(work: Work, site: Site, crd: KubeObject): Promise<void> {
    const { group, names, versions } = crd.spec as {
      group: string;
      names: { kind: string };
      versions: { name: string; served: boolean }[];
    };
    const { discovery } = site.cluster;
    const deadline = Date.now() + this.session.limits.timeout;
    for (const { name } of versions.filter(({ served }) => served)) {
      for (let pause = 0; !(await discovery.find(`${group}/${name}`, names.kind)); pause = Math.min(pause + 25, 500)) {
        if (Date.now() > deadline)
          throw new Refusal(`It is established, but the server's discovery doesn't list ${group}/${name}.`);
        work.waiting("not in discovery yet");
        await sleep(pause);
        this.session.signal.throwIfAborted();
        discovery.invalidate();
      }
    }
  }
}
