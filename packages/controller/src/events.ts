import { hostname } from "node:os";
import type { Cluster } from "@keelson/cluster";
import { errorMessage, withoutControlCodes } from "@keelson/core";
import { KNOWN } from "../../engine/src/controlling";
import type { Access } from "./access";

/** What an Event is about. */
export interface Subject {
  apiVersion: string;
  kind: string;
  namespace?: string | undefined;
  name: string;
  uid?: string | undefined;
}

/** One thing that the controller has done or found. */
export interface Notice {
  type: "Normal" | "Warning";
  reason: string;
  message: string;
  /** The object that it is about. @default the whole stack */
  object?: Subject | undefined;
}

export type Log = (line: string) => void;

/** The API server refuses a longer message in the newer Events API. */
const LONGEST = 1_000;

/** Writes each notice to the log, and as a Kubernetes Event. */
export class Events {
  constructor(
    private readonly access: Access,
    private readonly own: Cluster,
    private readonly log: Log,
  ) {}

  /**
   * An Event about one of a stack's objects is written as the stack's account. The controller's own right to write
   * Events is used only for the stack's summary, so that no stack gains it for another namespace.
   */
  async send(
    title: string,
    { object, ...notice }: Notice,
    summary: Subject,
    account: string | undefined,
  ): Promise<void> {
    const message = withoutControlCodes(notice.message).replace(/\s*\n\s*/g, " ");
    this.log(`${title}: ${notice.reason}: ${message}`);
    const event = {
      ...notice,
      message: message.length > LONGEST ? `${message.slice(0, LONGEST).toWellFormed()}…` : message,
    };
    if (object && account) {
      const cluster = await this.access.connect(account);
      const isWritten = await write(cluster, event, object).then(
        () => true,
        () => false,
      );
      cluster.close();
      if (isWritten) return;
    }
    await write(this.own, event, summary).catch((error: unknown) =>
      this.log(`${title}: The Event was not written: ${errorMessage(error)}`),
    );
  }
}

async function write(cluster: Cluster, notice: Omit<Notice, "object">, involvedObject: Subject): Promise<void> {
  const now = new Date().toISOString();
  const event = {
    ...{ apiVersion: "v1", kind: "Event", metadata: { generateName: "keelson-" }, involvedObject, ...notice },
    ...{ count: 1, firstTimestamp: now, lastTimestamp: now },
    source: { component: "keelson-controller" },
    reportingComponent: "keelson-controller",
    reportingInstance: hostname(),
  };
  // Events about a cluster-scoped object are filed under `default`.
  await cluster.create({ resource: KNOWN.events, namespace: involvedObject.namespace ?? "default" }, event, {
    retryUntil: Date.now() + 10_000,
  });
}
