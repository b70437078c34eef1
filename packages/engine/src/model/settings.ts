import type { Reconcile } from "../../../program/src/reconcile";
import type { StackEvent, Step } from "./events";

/** A number of seconds, or text such as `90s` or `1h30m`. */
export type Duration = number | string;

/** Which stack, and where it lives. */
export interface StackSettings {
  /** The program's name. */
  name: string;
  /** The environment. @default "default" */
  stack?: string;
  /** A kubeconfig's path, its text, or a `KubeConfig` of @kubernetes/client-node. @default as kubectl finds it */
  kubeconfig?: string | { exportConfig(): string };
  /** @default the kubeconfig's current context */
  context?: string;
  /** The namespace of objects that name none. @default the context's, else "default" */
  namespace?: string;
  /** Where the inventory is kept. @default the context's namespace, else "default" */
  stateNamespace?: string;
  /** How many revisions are kept, from 1 to 1,000. A rollback goes by the last `up`. @default 10 */
  keepRevisions?: number;
  /** What the controller does for the stack, from its next `up` on. @default nothing */
  reconcile?: Reconcile;
  /** Receives every event of a run as it happens. */
  onEvent?: (event: StackEvent) => void;
  /** Stops the run when it aborts: no new step starts, the inventory is saved and the lock is released. */
  signal?: AbortSignal;
}

/** The options of one run. Each is the command-line flag of the same name. */
export interface RunOptions {
  /** Stops this run, in place of the stack's `signal`. */
  signal?: AbortSignal;
  /** Acts only on these resources, each a URN or `Kind/[namespace/]name`, and on what they need that doesn't exist yet. */
  targets?: string[];
  /** Leaves these resources as they are, named like `targets`. */
  exclude?: string[];
  /** Replaces these resources, named like `targets`. */
  replace?: string[];
  /** Takes over declared objects that exist and are not this stack's. @default false */
  adopt?: boolean;
  /** Takes over declared fields that another manager owns. @default false */
  forceConflicts?: boolean;
  /** Removes the fields that people have added to the stack's objects by hand. @default false */
  removeAdditions?: boolean;
  /** Allows deleting volumes, and namespaces or CRDs that hold other people's objects. @default false */
  allowDataLoss?: boolean;
  /** Refuses a plan that deletes or replaces more objects than this. Up to that many, it allows deleting most of the stack. @default no limit */
  maxDeletes?: number;
  /** Allows removing outputs and objects that other stacks rely on. @default false */
  ignoreReaders?: boolean;
  /** Lets the run go ahead though the stack was last deployed from another repository or folder. @default false */
  moved?: boolean;
  /** Asks the server about every object, even one whose digests say that it is unchanged. @default false */
  verify?: boolean;
  /** Creates new objects without a dry run first. @default false */
  skipPreview?: boolean;
  /** Doesn't wait for readiness. @default false */
  skipAwait?: boolean;
  /** If the run fails, returns to the last good revision. @default false */
  atomic?: boolean;
  /** Fails, changing nothing, if the plan is not empty. @default false */
  expectNoChanges?: boolean;
  /** Shows secret values instead of `[secret]`. @default false */
  showSecrets?: boolean;
  /** How long to wait for one object, or for one of the program's promises. @default "10m" */
  timeout?: Duration;
  /** How long a failure that may heal is borne while nothing makes progress. @default "60s" */
  patience?: Duration;
  /** How long to wait for another run's lock. @default "5m" */
  lockTimeout?: Duration;
  /** The most writes in flight. @default 32 */
  parallel?: number;
  /** Why the run is made, for the list of revisions; or why the stack is suspended, or objects are held. */
  message?: string;
  /** Lets the stack expire after this long, such as `72h`. Only its first `up` can do that; later ones extend it, or remove it with `none`. */
  ttl?: string;
  /** In a destroy: does nothing unless the stack has expired. @default false */
  expired?: boolean;
  /** In a status: fails if the stack has drifted, holds an older output of another, or has a certificate that is expiring. */
  failOn?: ("drift" | "stale" | "expiring")[];
  /** In a status: how near its end a certificate is expiring. @default "30d" */
  expiringWithin?: string;
  /** In a preview: the file to save the plan to. */
  savePlan?: string;
  /** A saved plan's file. An `up` does what was saved, or refuses; a preview tells whether the plan still holds. */
  plan?: string;
  /** Asked for each stage whose plan changes anything. Returning false ends the run before that stage's first write. @default proceed */
  confirm?: (steps: Step[]) => boolean | Promise<boolean>;
}
