import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { ApiError, type KubeObject, resourcePath } from "@keelson/cluster";
import { errorMessage, getPath } from "@keelson/core";
import { PODS, type PodOwner, followPods, isPodOf } from "./selection";

export interface LogLine {
  /** The pod and, if it has several, the container. */
  source: string;
  text: string;
}

export interface LogOptions {
  /**
   * Follows the logs, also of new pods and restarted containers, until this signal aborts. What is left is then read.
   */
  followUntil?: AbortSignal | undefined;
  signal: AbortSignal;
  sinceSeconds?: number | undefined;
  container?: string | undefined;
  includes?(pod: KubeObject): boolean;
  onLine(line: LogLine): void;
  onFailure(message: string): void;
}

type Source = PodOwner & { cleanerFor(pod: KubeObject): Promise<(text: string) => string> };

interface ContainerStatus {
  name: string;
  restartCount: number;
  state?: { running?: object; terminated?: object };
  lastState?: { terminated?: object };
}

/** The length at which a line is cut, so that output without line ends can't fill the memory. */
const LONGEST_LINE = 1_000_000;

const statusesOf = (pod: KubeObject | undefined): ContainerStatus[] =>
  ["initContainerStatuses", "containerStatuses"].flatMap(
    (list) => (getPath(pod, ["status", list]) ?? []) as ContainerStatus[],
  );

const hasRun = ({ state, lastState }: ContainerStatus): boolean =>
  Boolean(state?.running ?? state?.terminated ?? lastState?.terminated);

/** One container's log. Each read goes on where the last has ended. */
class ContainerLog {
  /** The time of the last line, and how many lines have had it. */
  private last = { time: "", count: 0 };
  private clean: Promise<(text: string) => string> | undefined;

  constructor(
    private readonly owner: Source,
    private readonly pod: KubeObject,
    private readonly container: string,
    private readonly options: LogOptions,
  ) {}

  async read(follow: boolean, signal: AbortSignal): Promise<void> {
    const { owner, pod, container, options } = this;
    const clean = await (this.clean ??= owner.cleanerFor(pod));
    const source = statusesOf(pod).length > 1 ? `${pod.metadata.name}/${container}` : pod.metadata.name;
    let { count: repeated } = this.last;
    const emit = (line: string): void => {
      const [, time = this.last.time, text = ""] = /^(?:(\d{4}-\S+) )?([^]*?)\r?$/.exec(line) ?? [];
      if (time < this.last.time || (time === this.last.time && repeated-- > 0)) return;
      if (time !== this.last.time) [this.last, repeated] = [{ time, count: 0 }, 0];
      this.last.count++;
      options.onLine({ source, text: clean(text) });
    };
    const since = this.last.time ? { sinceTime: this.last.time } : { sinceSeconds: options.sinceSeconds };
    const path = resourcePath({ resource: PODS, namespace: pod.metadata.namespace, name: pod.metadata.name }, "log");
    let rest = "";
    await owner.cluster.stream({ path, query: { container, follow, timestamps: true, ...since }, signal }, (text) => {
      const lines = (rest + text).split("\n");
      rest = lines.pop()!.slice(0, LONGEST_LINE);
      lines.forEach(emit);
    });
    if (rest) emit(rest);
  }
}

/** Reads the logs of all the pods of these objects. Resolves to how many containers that was. */
export async function readLogs(owners: readonly Source[], options: LogOptions): Promise<number> {
  const { followUntil, signal, container, includes = () => true } = options;
  const logs = new Map<string, { log: ContainerLog; name: string }>();
  const following = new Map<string, Promise<void>>();
  const failures = new Set<string>();
  const fail = (name: string, error: unknown): void => {
    // The pod has gone, or the container is between two runs.
    if (signal.aborted || failures.has(name) || (error instanceof ApiError && [400, 404].includes(error.status)))
      return;
    failures.add(name);
    options.onFailure(`The log of ${name} can't be read: ${errorMessage(error)}`);
  };
  const register = (owner: Source, pod: KubeObject): [string, ContainerStatus][] =>
    (isPodOf(owner.object, pod) && includes(pod) ? statusesOf(pod) : [])
      .filter((status) => hasRun(status) && (container ?? status.name) === status.name)
      .map((status) => {
        const key = `${pod.metadata.uid}/${status.name}`;
        if (!logs.has(key))
          logs.set(key, {
            log: new ContainerLog(owner, pod, status.name, options),
            name: `${pod.metadata.name}/${status.name}`,
          });
        return [key, status];
      });

  async function follow(owner: Source, until: AbortSignal): Promise<void> {
    const mirror = await followPods(owner);
    const start = (pod: KubeObject): void => {
      for (const [key, { name: own }] of register(owner, pod)) {
        const state = (): ContainerStatus | undefined =>
          statusesOf(mirror.get(pod.metadata.namespace, pod.metadata.name)).find(({ name }) => name === own);
        const keepReading = async (): Promise<void> => {
          const { log, name } = logs.get(key)!;
          // A stream also ends when its connection is cut, and the container may have started again meanwhile.
          for (
            let read: string | undefined;
            !until.aborted && state() && (state()?.state?.running || read !== JSON.stringify(state()));
          ) {
            if (read) await sleep(1_000, undefined, { signal: until }).catch(() => {});
            read = JSON.stringify(state());
            await log.read(true, until).catch((error: unknown) => until.aborted || fail(name, error));
          }
        };
        if (!following.has(key))
          following.set(
            key,
            keepReading().finally(() => following.delete(key)),
          );
      }
    };
    const unsubscribe = mirror.subscribe((pod, deleted) => deleted || start(pod));
    for (const pod of mirror.objects()) start(pod);
    if (!until.aborted) await once(until, "abort");
    unsubscribe();
  }

  if (followUntil) await Promise.all(owners.map((owner) => follow(owner, followUntil)));
  await Promise.all(following.values());
  const lists = new Map<string, KubeObject[]>();
  for (const owner of signal.aborted ? [] : owners) {
    const { namespace } = owner.object.metadata;
    const place = `${owner.cluster.target.server} ${namespace}`;
    if (!lists.has(place)) lists.set(place, await owner.cluster.list({ resource: PODS, namespace }, { signal }));
    for (const pod of lists.get(place)!) register(owner, pod);
  }
  for (const { log, name } of logs.values()) await log.read(false, signal).catch((error: unknown) => fail(name, error));
  return logs.size;
}
