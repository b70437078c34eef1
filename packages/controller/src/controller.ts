import { setTimeout as sleep } from "node:timers/promises";
import { KeelsonError, errorMessage, plural } from "@keelson/core";
import { collectDefaultMetrics } from "prom-client";
import { whileLeading } from "../../engine/src/controlling";
import { Access, type ClusterChoice } from "./access";
import type { Log } from "./events";
import { lead } from "./leader";
import { Metrics } from "./metrics";
import { type Scope, electionName } from "./scope";
import { type Listener, serve } from "./server";

export interface ControllerOptions extends Scope, ClusterChoice, Listener {
  /** Stops the controller: it ends its runs, and gives up its Lease. */
  signal: AbortSignal;
  log: Log;
  /** Whether the metrics include those of the process. */
  measuresProcess?: boolean;
}

/** The pause before a replica that has lost its Lease or its server stands for election again, in milliseconds. */
const PAUSE = 2_000;

/** Runs one replica until its signal aborts. It rejects only if it can't start. */
export async function runController(options: ControllerOptions): Promise<void> {
  const { kubeconfig, context, namespace, signal, log } = options;
  const metrics = new Metrics();
  if (options.measuresProcess) collectDefaultMetrics({ register: metrics.registry, eventLoopMonitoringPrecision: 100 });
  let [hasStarted, isReady] = [false, false];
  const server = await serve(options, metrics.registry, () => isReady).catch((error: unknown) => {
    throw new KeelsonError(`The metrics can't be served: ${errorMessage(error)}. Choose another port with --port.`);
  });
  const started = (text: string): void => {
    hasStarted = isReady = true;
    log(text);
  };
  log(`Metrics and probes are at http://${options.host ?? "localhost"}:${server.port}/metrics`);
  try {
    while (!signal.aborted) {
      const { errors } = await whileLeading(
        {
          settings: {
            ...{ kubeconfig, context, signal, stateNamespace: namespace, ...electionName(options) },
            onEvent(event) {
              if (event.type === "start")
                log(`Connecting to ${event.server}, context ${JSON.stringify(event.context)}.`);
              if (event.type === "message" && event.severity === "info") started(`Standing by. ${event.message}`);
            },
          },
          options: { lockTimeout: "24d" },
          nameOption: () => "--namespace",
        },
        (held, term) =>
          lead(options, {
            ...{ access: new Access({ kubeconfig, context }, held), metrics, log, signal: term },
            onListed: (count) =>
              started(`Leading. There ${count === 1 ? "is" : "are"} ${plural(count, "stack")} to look after.`),
          }),
      );
      isReady = false;
      if (signal.aborted) break;
      if (!hasStarted) throw new KeelsonError(errors.join("\n"));
      log(`Not leading: ${errors.join(" ")}`);
      await sleep(PAUSE, undefined, { signal }).catch(() => {});
    }
    log("Stopped.");
  } finally {
    server.close();
  }
}
