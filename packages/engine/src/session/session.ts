import { setMaxListeners } from "node:events";
import type { Cluster, ConnectOptions, KubeObject } from "@keelson/cluster";
import { type InheritedResource, type Policies, type Settings, conform } from "@keelson/core";
import { RECONCILE } from "@keelson/program";
import pLimit, { type LimitFunction } from "p-limit";
import { formatDuration, parseDurationMs, parseTtl } from "../model/durations";
import { DiagnosticError, option } from "../model/errors";
import { HOME } from "../model/identity";
import { Owner } from "../model/owner";
import type { RunOptions, StackSettings } from "../model/settings";
import { EVERYTHING } from "../model/target-names";
import { ClusterConnection } from "./connection";
import { Connections } from "./connections";
import type { Driver } from "./driver";
import type { Report } from "./report";
import type { SharedLists } from "./shared-lists";
import { GRACE, laterThan } from "./stopping";
import type { UpstreamPlans } from "./upstream";

/** A live object, and what it takes to look into its pods. */
export interface Inspectable {
  object: KubeObject;
  cluster: Cluster;
  /** Resolves to what takes secrets and control codes out of a pod's output. */
  cleanerFor(pod: KubeObject): Promise<(text: string) => string>;
}

/** A stack's place in the order of promotion, as its settings have it. */
export interface Promotion {
  /** The config keys that travel with a promotion. */
  keys: readonly string[];
  /** The stacks of the same program that must have run a version before this one may. */
  after: readonly { stack: string; context: string | undefined; stateNamespace: string | undefined }[];
  /** Why the user overrides that. */
  skipReason?: string | undefined;
}

/** What every part of one command shares: who the stack is, its clusters, its limits and its report. */
export interface Session {
  readonly settings: StackSettings;
  readonly options: RunOptions;
  /** The stack's config, for the settings that Pulumi keeps there. */
  readonly config: Settings["config"];
  /** What another tool has deployed, in a run that takes that over. */
  readonly inherited: readonly InheritedResource[] | undefined;
  readonly policies: Policies | undefined;
  readonly driver: Driver;
  /** Called for each object that the run waits for. The function that it returns is awaited when that wait has ended. */
  readonly onWait: ((waited: Inspectable) => () => Promise<void>) | undefined;
  /** Whether a person will be asked before anything is deleted. */
  readonly mayAsk?: boolean | undefined;
  /** The limit on deletions in the stack's settings. Unlike the option, it says nothing about this run's plan. */
  readonly usualMaxDeletes?: number | undefined;
  /** The default namespace that the user takes the stack to have, in a command that doesn't place objects. */
  readonly expectedNamespace?: string | undefined;
  readonly promotion?: Promotion | undefined;
  /** What other stacks do first, in a run of several. */
  readonly upstream?: UpstreamPlans | undefined;
  /** Set if the run only finds out what `up` or `destroy` would do, and so takes no lock. */
  readonly isReview?: boolean | undefined;
  readonly sharedLists?: SharedLists | undefined;
  /** Set if the run is made in a copy of the cluster. */
  readonly isRehearsal?: boolean | undefined;
  /** The keys of the entries that the run leaves as they are, whatever its targets name. */
  readonly leftOut?: ReadonlySet<string> | undefined;
  /** Set if a declared field that any other manager has changed is drift. Otherwise it is a conflict, unless kubectl has changed it. */
  readonly takesBackDrift?: boolean | undefined;
  readonly owner: Owner;
  readonly connections: Connections;
  readonly report: Report;
  /** Aborted when the user interrupts, the lock is lost or a server has gone away. */
  readonly signal: AbortSignal;
  /** How long the run waits, in milliseconds. */
  readonly limits: { timeout: number; patience: number; lockTimeout: number };
  /** Bounds how many objects are being worked on, and with it the memory that their requests hold. */
  readonly limit: LimitFunction;
  /** Makes every later attempt at a write, in any cluster, wait for this check too. */
  guardWrites(check: () => Promise<void>): void;
  stop(reason: Error): void;
  close(): Promise<void>;
}

/** How long a server that has stopped answering is waited for: `--timeout`, within these bounds. A minute covers a restart. */
const OUTAGE = { least: 10_000, most: 60_000 };

function checkNamespace(what: string, name: string | undefined): void {
  if (name === undefined || /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/.test(name)) return;
  throw new DiagnosticError(
    "invalid-option",
    `The ${what} ${JSON.stringify(name)} is not a valid name: use lower-case letters, digits and "-".`,
  );
}

export async function openSession(
  settings: StackSettings,
  options: RunOptions,
  report: Report,
  given: Omit<
    Session,
    | "settings"
    | "options"
    | "owner"
    | "connections"
    | "report"
    | "signal"
    | "limits"
    | "limit"
    | "guardWrites"
    | "stop"
    | "close"
  >,
): Promise<Session> {
  const { parallel = 32, maxDeletes } = options;
  if (!Number.isInteger(parallel) || parallel < 1)
    throw new DiagnosticError("invalid-option", `${option("parallel")} must be a whole number above 0.`);
  if (maxDeletes !== undefined && !(Number.isInteger(maxDeletes) && maxDeletes >= 0))
    throw new DiagnosticError("invalid-option", `${option("maxDeletes")} must be a whole number, 0 or more.`);
  const { keepRevisions = 1 } = settings;
  if (!Number.isInteger(keepRevisions) || keepRevisions < 1 || keepRevisions > 1000)
    throw new DiagnosticError("invalid-option", "keepRevisions must be a whole number, from 1 to 1000.");
  if (options.message !== undefined && (typeof options.message !== "string" || options.message.length > 4000))
    throw new DiagnosticError("invalid-option", `${option("message")} must be a text of up to 4,000 characters.`);
  if (options.ttl !== undefined) parseTtl(options.ttl, option("ttl"));
  if (settings.reconcile !== undefined)
    conform(RECONCILE, settings.reconcile, (expected) => {
      throw new DiagnosticError("invalid-option", `reconcile must be ${expected}.`);
    });
  checkNamespace("namespace", settings.namespace);
  checkNamespace("state namespace", settings.stateNamespace);
  const limits = {
    timeout: parseDurationMs(options.timeout ?? "10m", option("timeout")),
    patience: parseDurationMs(options.patience ?? "60s", option("patience")),
    lockTimeout: parseDurationMs(options.lockTimeout ?? "5m", option("lockTimeout")),
  };
  const stopper = new AbortController();
  const { signal } = stopper;
  setMaxListeners(0, signal);
  const retryWindow = Math.min(Math.max(limits.timeout, OUTAGE.least), OUTAGE.most);
  // A write that is cut off may still land, unseen by this run and after the next one has looked.
  const sentWrites = laterThan(signal, GRACE.sentWrites);
  const writeChecks: (() => Promise<void>)[] = [];
  const connectOptions: ConnectOptions = {
    kubeconfig: typeof settings.kubeconfig === "object" ? settings.kubeconfig.exportConfig() : settings.kubeconfig,
    context: settings.context,
    concurrency: parallel,
    onRequest: (record) => report.emit({ type: "request", ...record }),
    signal,
    sentWriteSignal: sentWrites.signal,
    retryWindow,
    async beforeWrite() {
      for (const check of writeChecks) await check();
    },
    onOutage: ({ message }) =>
      stopper.abort(
        new DiagnosticError(
          "unreachable",
          `${report.clean(message)}\nIt has not answered for ${formatDuration(retryWindow)}.`,
          "Run the command again once it is back.",
        ),
      ),
  };
  const open = given.driver.connect;
  const cluster = await open(connectOptions);
  const ambient = cluster.target.namespace ?? "default";
  const { moves = [], hasDeployed } = given.upstream?.data ?? {};
  if (hasDeployed) cluster.discovery.invalidate();
  const owner = new Owner(settings.stateNamespace ?? ambient, settings.name, settings.stack ?? "default");
  for (const { from, to } of moves) if (to === owner.id) owner.predecessors.add(from);

  const outer = options.signal ?? settings.signal;
  const interrupt = (): void =>
    stopper.abort(new DiagnosticError("interrupted", "Interrupted.", "Run the command again to finish the work."));
  if (outer?.aborted) interrupt();
  outer?.addEventListener("abort", interrupt);

  const home = new ClusterConnection(HOME, HOME, cluster, settings.namespace ?? ambient, signal);
  const connections = new Connections(home, connectOptions, settings.namespace, signal, open);
  const { context, server } = cluster.target;
  for (const one of [context, owner.id, home.namespace]) report.redactor.addPublicName(one);
  const { name, stack, stateNamespace } = owner;
  report.emit({ type: "start", name, stack, stateNamespace, context, server });
  return {
    settings,
    options,
    ...given,
    owner,
    connections,
    report,
    signal,
    limits,
    limit: pLimit(parallel),
    guardWrites: (check) => void writeChecks.push(check),
    stop: (reason) => stopper.abort(reason),
    async close() {
      outer?.removeEventListener("abort", interrupt);
      sentWrites.dispose();
      await connections.close();
    },
  };
}

/** The session of a run that leaves these entries as they are. */
export const leavingOut = (session: Session, keys: ReadonlySet<string>): Session => ({
  ...session,
  options: { ...session.options, targets: session.options.targets ?? [EVERYTHING] },
  leftOut: keys,
});
