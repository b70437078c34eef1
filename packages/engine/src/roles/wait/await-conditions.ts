import { setTimeout as sleep } from "node:timers/promises";
import type { KubeObject } from "@keelson/cluster";
import type { WaitCondition } from "@keelson/core";
import { type Reading, compileCondition, describeWait } from "./conditions";
import { formatDuration } from "../../model/durations";
import { DiagnosticError, option } from "../../model/errors";
import { conditionAddress, readConditions } from "./read-conditions";
import type { ClusterConnection } from "../../session/connection";
import type { ApplyContext } from "../../pipeline/apply/context";

const DISCOVERY_PAUSE = 500;
/** A wait has no step to show its progress on, so one that lasts says once what it is for. */
const ANNOUNCE_AFTER = 1_000;

/**
 * Yields the states of a condition's object, at least twice a second. The state is undefined while the object, or
 * its kind, doesn't exist.
 */
async function* statesOf(
  work: ApplyContext,
  connection: ClusterConnection,
  condition: WaitCondition,
): AsyncGenerator<KubeObject | undefined> {
  let address = await conditionAddress(connection, condition);
  for (; !address; address = await conditionAddress(connection, condition)) {
    yield undefined;
    await sleep(DISCOVERY_PAUSE);
    work.session.signal.throwIfAborted();
    connection.cluster.discovery.invalidate();
  }
  const known = await connection.cluster.get(address, { signal: work.session.signal });
  for await (const { object, gone } of work.waiter.observe(connection, address, known)) yield gone ? undefined : object;
}

/** Resolves, to what they found, once all the conditions hold at the same time. Each has its own timeout. */
export async function awaitConditions(
  work: ApplyContext,
  connection: ClusterConnection,
  conditions: readonly WaitCondition[],
): Promise<Reading[]> {
  const { report, limits, options } = work.session;
  const readings = await readConditions(work.session, connection, conditions);
  const allHold = (): boolean => readings.every(({ holds }) => holds);
  if (allHold()) return readings;
  if (options.skipAwait) {
    report.warn(
      "not-awaited",
      work.subject,
      `Its conditions don't hold yet, and ${option("skipAwait")} doesn't wait for them.`,
    );
    return readings;
  }

  const started = Date.now();
  let over = false;
  const follow = async (condition: WaitCondition, index: number): Promise<void> => {
    const test = compileCondition(condition);
    const timeout = condition.timeout === undefined ? limits.timeout : condition.timeout * 1000;
    let announced = false;
    for await (const object of statesOf(work, connection, condition)) {
      if (over) return;
      const reading = test(object);
      readings[index] = reading;
      over = allHold();
      if (over) return;
      if (reading.holds) continue;
      const waited = Date.now() - started;
      const what = describeWait(condition, reading, report);
      if (waited >= timeout)
        throw new DiagnosticError("timeout", `It timed out after ${formatDuration(timeout)}, waiting for ${what}.`);
      if (announced || waited < ANNOUNCE_AFTER) continue;
      announced = true;
      report.say("info", `Waiting for ${what}.`, work.subject);
    }
  };
  // The first to end decides. The others end at their next look.
  await Promise.race(conditions.map(follow)).finally(() => (over = true));
  return readings;
}
