import { randomBytes } from "node:crypto";
import { setMaxListeners } from "node:events";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { type Address, type Cluster, resourcePath } from "@keelson/cluster";
import { isOvertaken, KINDS, logFailure, NODE_NAME, now } from "./api";
import { type Host, RECHECK, SimulatedContainer, wait } from "./container";
import { mountProblem } from "./obstacles";
import { podConditions, type Phase, podPhase } from "./pod-status";
import type { Condition, Pod } from "./pod-types";
import { scriptAnnotations } from "./script";

/** What may change in a running pod and makes its containers start again. */
const simulationKey = (pod: Pod): string =>
  JSON.stringify([
    [...(pod.spec.initContainers ?? []), ...pod.spec.containers].map(({ image }) => image),
    scriptAnnotations(pod),
  ]);

/** One pod on the node, from its arrival to its removal. */
export class SimulatedPod implements Host {
  readonly containers: SimulatedContainer[];
  private readonly address: Address;
  private readonly startTime = now();
  private readonly warned = new Set<string>();
  private readonly removed = new AbortController();
  private running = new AbortController();
  /** Set when the pod is ended from outside, whatever its containers' states would say. */
  private ending: { phase: Phase; reason?: string; message?: string } | undefined;
  private conditions: Condition[] = [];
  private mounted = false;
  private deleting = false;
  private published = "";
  private publishing = Promise.resolve();

  constructor(
    readonly cluster: Cluster,
    public pod: Pod,
    private readonly ip: string,
  ) {
    const { metadata, spec } = pod;
    this.address = { resource: KINDS.Pod, namespace: metadata.namespace, name: metadata.name };
    this.containers = [
      ...(spec.initContainers ?? []).map(
        ({ name, restartPolicy }) =>
          new SimulatedContainer(this, name, restartPolicy === "Always" ? "sidecar" : "init"),
      ),
      ...spec.containers.map(({ name }) => new SimulatedContainer(this, name, "main")),
    ];
    if (metadata.deletionTimestamp) this.update(pod);
    else this.play().catch(logFailure);
    if (spec.activeDeadlineSeconds) this.expire(spec.activeDeadlineSeconds).catch(logFailure);
  }

  update(pod: Pod): void {
    const before = this.pod;
    this.pod = pod;
    if (this.deleting) return;
    if (pod.metadata.deletionTimestamp) {
      this.shutDown().catch(logFailure);
    } else if (!this.ended && simulationKey(pod) !== simulationKey(before)) {
      this.running.abort();
      this.running = new AbortController();
      for (const container of this.containers) if (this.pod.spec.restartPolicy === "Always") container.terminate(0);
      this.play().catch(logFailure);
    } else if (pod.spec.readinessGates || pod.metadata.generation !== before.metadata.generation) {
      this.publish();
    }
  }

  forget(): void {
    this.running.abort();
    this.removed.abort();
  }

  publish(): void {
    // Changes made in one turn, or while a report is on its way, go out together.
    this.publishing = this.publishing.then(() => nextTurn()).then(() => this.report());
  }

  warn(reason: string, message: string, fieldPath?: string): void {
    if (this.warned.has(message)) return;
    this.warned.add(message);
    const { name, namespace, uid } = this.pod.metadata;
    const event = {
      metadata: { name: `${name.slice(0, 200)}.${randomBytes(8).toString("hex")}` },
      involvedObject: { apiVersion: "v1", kind: "Pod", name, namespace, uid, fieldPath },
      source: { component: "kubelet", host: NODE_NAME },
      ...{ type: "Warning", reason, message, count: 1, firstTimestamp: now(), lastTimestamp: now() },
    };
    // The event goes first, so that whoever sees the status finds the event too.
    const send = (): Promise<unknown> => this.cluster.create({ resource: KINDS.Event, namespace }, event);
    this.publishing = this.publishing.then(send).then(() => {}, logFailure);
  }

  private get phase(): Phase {
    return this.ending?.phase ?? podPhase(this.containers);
  }

  private get ended(): boolean {
    return this.phase === "Succeeded" || this.phase === "Failed";
  }

  private async play(): Promise<void> {
    const { signal } = this.running;
    setMaxListeners(0, signal);
    while (!this.mounted) {
      const problem = await mountProblem(this.cluster, this.pod);
      this.mounted = !problem;
      if (!problem) break;
      this.warn("FailedMount", problem);
      this.publish();
      await wait(RECHECK, signal);
    }
    const main: Promise<number>[] = [];
    for (const container of this.containers.filter(({ finished }) => !finished)) {
      signal.throwIfAborted();
      if (container.role === "main") main.push(container.run(signal));
      else if (container.role === "sidecar")
        await new Promise<void>((started, failed) => void container.run(signal, started).catch(failed));
      else if ((await container.run(signal)) !== 0) break;
    }
    await Promise.all(main);
    this.halt(0);
  }

  private halt(exitCode: number): void {
    this.running.abort();
    for (const container of this.containers) container.terminate(exitCode);
    this.publish();
  }

  private async expire(seconds: number): Promise<void> {
    await wait(seconds * 1_000, this.removed.signal);
    if (this.ended) return;
    const message = "Pod was active on the node longer than the specified deadline";
    this.ending = { phase: "Failed", reason: "DeadlineExceeded", message };
    this.halt(137);
  }

  private async shutDown(): Promise<void> {
    this.deleting = true;
    this.running.abort();
    if (!this.ended) {
      const grace = (this.pod.spec.terminationGracePeriodSeconds ?? 30) * 1_000;
      await wait(
        Math.min(grace, Math.max(...this.containers.map(({ script }) => script.stopDelay))),
        this.removed.signal,
      );
      // A server shuts down cleanly. A task that is cut short must not count towards its Job's completions.
      const clean =
        this.pod.spec.restartPolicy === "Always" &&
        this.containers.every(({ role, status }) => role === "init" || status.started);
      this.ending = { phase: clean ? "Succeeded" : "Failed" };
      this.halt(clean ? 0 : 143);
    }
    await this.publishing;
    const preconditions = { uid: this.pod.metadata.uid };
    await this.insist(() => this.cluster.delete(this.address, { gracePeriodSeconds: 0, preconditions }));
  }

  private async report(): Promise<void> {
    const { phase, containers, pod } = this;
    this.conditions = podConditions(pod, containers, phase, this.mounted).map((condition, i) => {
      const before = this.conditions[i];
      return {
        ...condition,
        lastTransitionTime: before?.status === condition.status ? before.lastTransitionTime : now(),
      };
    });
    const statuses = (main: boolean): object[] =>
      containers.filter(({ role }) => (role === "main") === main).map(({ status }) => status);
    const status = {
      ...{ phase, ...this.ending, startTime: this.startTime, observedGeneration: pod.metadata.generation },
      ...{ hostIP: "127.0.0.1", ...(this.mounted && { podIP: this.ip, podIPs: [{ ip: this.ip }] }) },
      conditions: this.conditions,
      initContainerStatuses: statuses(false),
      containerStatuses: statuses(true),
    };
    const body = JSON.stringify({ metadata: { uid: pod.metadata.uid }, status });
    if (body === this.published) return;
    this.published = body;
    // A strategic merge keeps the conditions that others have set.
    const headers = { "content-type": "application/strategic-merge-patch+json" };
    const path = resourcePath(this.address, "status");
    await this.insist(() =>
      this.cluster.request({ method: "PATCH", path, query: { fieldManager: "kubelet" }, headers, body }),
    );
  }

  /** Retries a request, since a webhook or an admission policy may refuse the kubelet for a while. */
  private async insist(send: () => Promise<unknown>): Promise<void> {
    while (!this.removed.signal.aborted) {
      try {
        return void (await send());
      } catch (error) {
        if (isOvertaken(error)) return;
        logFailure(error);
        await sleep(5_000);
      }
    }
  }
}
