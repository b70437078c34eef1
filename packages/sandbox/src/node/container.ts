import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Cluster } from "@keelson/cluster";
import { now } from "./api";
import { environmentProblem, imageNameProblem } from "./obstacles";
import type { Container, ContainerState, ContainerStatus, Pod } from "./pod-types";
import { type Script, containerScript } from "./script";

/** What a container needs from the pod that it runs in. */
export interface Host {
  readonly cluster: Cluster;
  readonly pod: Pod;
  /** Reports the pod's status, soon. */
  publish(): void;
  warn(reason: string, message: string, fieldPath?: string): void;
}

export type Role = "init" | "sidecar" | "main";

/** How long a state that the real kubelet passes through is held, so that watchers see it. */
const GLIMPSE = 200;
export const RECHECK = 500;

/** Like a timer, but an infinite time lasts until the signal aborts. */
export async function wait(milliseconds: number, signal: AbortSignal): Promise<void> {
  signal.throwIfAborted();
  for (let left = milliseconds; left > 0; left -= 2 ** 30) await sleep(Math.min(left, 2 ** 30), undefined, { signal });
}

/** One container's life, as its statuses show it. */
export class SimulatedContainer {
  readonly status: ContainerStatus;
  /** The output of the current run and of the one before. */
  logs = { current: "", previous: "" };
  private runs = 0;

  constructor(
    private readonly host: Host,
    readonly name: string,
    readonly role: Role,
  ) {
    const reason = host.pod.spec.initContainers?.length ? "PodInitializing" : "ContainerCreating";
    const { image } = this.spec;
    this.status = {
      name,
      image,
      imageID: "",
      ready: false,
      started: false,
      restartCount: 0,
      state: { waiting: { reason } },
      lastState: {},
    };
  }

  get script(): Script {
    return containerScript(this.host.pod, this.name);
  }

  /** Resolves to the exit code once the container has ended for good. */
  async run(signal: AbortSignal, onStarted?: () => void): Promise<number> {
    const { script, role } = this;
    const policy = role === "sidecar" ? "Always" : this.host.pod.spec.restartPolicy;
    const lasting = policy === "Always" && role !== "init";
    await this.prepare(script, signal);
    for (let crashes = 0; ; crashes++) {
      const scripted = crashes < script.failures ? script.exitCode : undefined;
      const ends = scripted !== undefined || !lasting;
      const runTime = (ends || script.exitCode === undefined ? script.runTime : undefined) ?? (ends ? 0 : Infinity);
      this.start(script, role !== "init" && runTime > 0 && !script.neverReady);
      if (runTime > 0) onStarted?.();
      if (script.neverReady) this.warn("Unhealthy", "Readiness probe failed: the sandbox was asked never to be ready");
      await wait(runTime, signal);
      const exitCode = scripted ?? 0;
      const again = lasting || (exitCode !== 0 && policy !== "Never");
      this.terminate(exitCode);
      if (!again) return exitCode;
      await this.backOff(crashes, signal);
    }
  }

  /** Whether the container has ended and its pod's policy does not restart it. */
  get finished(): boolean {
    const exitCode = this.status.state.terminated?.exitCode;
    const policy = this.host.pod.spec.restartPolicy;
    if (exitCode === undefined || this.role === "sidecar") return false;
    return policy === "Never" || (exitCode === 0 && (policy === "OnFailure" || this.role === "init"));
  }

  /** Ends the current run, if there is one. */
  terminate(exitCode: number): void {
    const { running } = this.status.state;
    if (!running) return;
    const reason = exitCode === 0 ? "Completed" : "Error";
    const terminated = { exitCode, reason, ...running, finishedAt: now(), containerID: this.status.containerID };
    this.enter({ terminated }, this.role === "init" && exitCode === 0);
  }

  private get spec(): Container {
    const { containers, initContainers = [] } = this.host.pod.spec;
    return [...containers, ...initContainers].find(({ name }) => name === this.name)!;
  }

  private async prepare(script: Script, signal: AbortSignal): Promise<void> {
    const { image, imagePullPolicy } = this.spec;
    this.status.image = image;
    const badName = imageNameProblem(image);
    if (badName) return this.stick("InvalidImageName", "InspectFailed", badName, signal);
    if (script.mistake) return this.stick("CreateContainerConfigError", "Failed", script.mistake, signal);
    if (script.pullError && imagePullPolicy === "Never") {
      const message = `Container image "${image}" is not present with pull policy of Never`;
      return this.stick("ErrImageNeverPull", "ErrImageNeverPull", message, signal);
    }
    if (script.pullError) {
      const message = `failed to pull and unpack image "${image}": not found`;
      this.warn("Failed", `Failed to pull image "${image}": ${message}`);
      this.enter({ waiting: { reason: "ErrImagePull", message } });
      await wait(1_000, signal);
      return this.stick(
        "ImagePullBackOff",
        "BackOff",
        `Back-off pulling image "${image}": ErrImagePull: ${message}`,
        signal,
      );
    }
    if (script.startDelay > 0) this.host.publish();
    await wait(script.startDelay, signal);
    for (;;) {
      const message = await environmentProblem(this.host.cluster, this.host.pod, this.spec);
      signal.throwIfAborted();
      if (!message) return;
      this.warn("Failed", `Error: ${message}`);
      this.enter({ waiting: { reason: "CreateContainerConfigError", message } });
      await wait(RECHECK, signal);
    }
  }

  private stick(reason: string, eventReason: string, message: string, signal: AbortSignal): Promise<void> {
    this.warn(eventReason, message);
    this.enter({ waiting: { reason, message } });
    return wait(Infinity, signal);
  }

  private start(script: Script, ready: boolean): void {
    this.logs = { current: script.logs, previous: this.logs.current };
    this.status.restartCount = this.runs++;
    this.status.containerID = `simulated://${randomBytes(16).toString("hex")}`;
    this.status.imageID = `simulated://${this.status.image}`;
    this.enter({ running: { startedAt: now() } }, ready);
  }

  /**
   * Waits before a restart. As on a real node, the first restart is immediate. Later ones wait from 2 s, where a real
   * node waits from 10 s.
   */
  private async backOff(crashes: number, signal: AbortSignal): Promise<void> {
    await wait(GLIMPSE, signal);
    if (crashes === 0) return;
    const seconds = Math.min(300, 2 ** crashes);
    const { name, namespace, uid } = this.host.pod.metadata;
    const pod = `${name}_${namespace}(${uid})`;
    const message = `back-off ${seconds}s restarting failed container=${this.name} pod=${pod}`;
    this.warn("BackOff", `Back-off restarting failed container ${this.name} in pod ${pod}`);
    this.enter({ waiting: { reason: "CrashLoopBackOff", message } });
    await wait(seconds * 1_000, signal);
  }

  private enter(state: ContainerState, ready = false): void {
    if (this.status.state.terminated) this.status.lastState = this.status.state;
    Object.assign(this.status, { state, ready, started: state.running !== undefined });
    this.host.publish();
  }

  private warn(reason: string, message: string): void {
    this.host.warn(reason, message, `spec.${this.role === "main" ? "containers" : "initContainers"}{${this.name}}`);
  }
}
