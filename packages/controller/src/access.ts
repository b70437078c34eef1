import { setTimeout as sleep } from "node:timers/promises";
import { type Cluster, type ConnectOptions, ConnectionPool, connect } from "@keelson/cluster";
import { KeelsonError } from "@keelson/core";
import pLimit from "p-limit";
import { type Driver, liveDriver } from "../../engine/src/controlling";

export type ClusterChoice = Pick<ConnectOptions, "kubeconfig" | "context">;

/** A stack's state is other people's data, and one that is too large to unpack must not end the controller. */
const MOST_STATE_BYTES = 64_000_000;

/** After a restart of the server every watch lists again. All at once, they would double the memory, and be throttled. */
const LISTS_AT_ONCE = 32;
/** A list that hangs gives up its turn after this many milliseconds. */
const LONGEST_TURN = 2_000;

const refuse = (what: string) => (): Promise<never> =>
  Promise.reject(new KeelsonError(`The controller ${what}. Run the command yourself, where the program is.`));

/** The controller's ways to its cluster. Whatever concerns one stack goes as that stack's service account. */
export class Access {
  // Repairs must not queue behind the watches' lists.
  private readonly pools = { runs: new ConnectionPool(), watches: new ConnectionPool() };

  private readonly turns = pLimit(LISTS_AT_ONCE);

  /** @param beforeWrite awaited before each write, and may refuse it */
  constructor(
    readonly choice: ClusterChoice,
    private readonly beforeWrite: () => Promise<void>,
  ) {}

  /** A connection for requests: as an account or, without one, as the controller itself. */
  connect(account?: string, options: ConnectOptions = {}): Promise<Cluster> {
    const beforeWrite = async (): Promise<void> => {
      await this.beforeWrite();
      await options.beforeWrite?.();
    };
    return connect(
      { ...options, ...this.choice, concurrency: 256, impersonate: account, beforeWrite },
      this.pools.runs,
    );
  }

  /** A connection for one watch. Each lasts from five to ten minutes, so that they don't all start again at once. */
  connectToWatch(account: string | undefined, trim: ConnectOptions["trim"]): Promise<Cluster> {
    const watchSeconds = 300 + Math.random() * 300;
    const inTurn = <T>(list: () => Promise<T>): Promise<T> =>
      new Promise((resolve, reject) => {
        void this.turns(() =>
          Promise.race([list().then(resolve, reject), sleep(LONGEST_TURN, undefined, { ref: false })]),
        );
      });
    return connect(
      { ...this.choice, concurrency: 16, impersonate: account, multiplexWatches: true, watchSeconds, trim, inTurn },
      this.pools.watches,
    );
  }

  /** A stack's state may name files and other clusters, where the account's rights would be no limit. */
  driver(account: string): Driver {
    const isHome = ({ kubeconfig, context, cluster, contextOrCluster }: ConnectOptions): boolean =>
      kubeconfig === this.choice.kubeconfig && context === this.choice.context && !cluster && !contextOrCluster;
    const noFiles = refuse("touches no files");
    return {
      ...liveDriver,
      connect: (options) => (isHome(options) ? this.connect(account, options) : refuse("reaches no other cluster")()),
      ...{ readFile: noFiles, writeFile: noFiles, removeFile: noFiles },
      mostStateBytes: MOST_STATE_BYTES,
    };
  }
}
