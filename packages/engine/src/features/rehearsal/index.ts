import type { Cluster, ConnectOptions } from "@keelson/cluster";
import { formatTitle, isBuiltIn } from "../../model/identity";
import { type Driver, liveDriver } from "../../session/driver";

/** What the engine needs to run against copies of its clusters. */
export interface Rehearsal {
  connect(options: ConnectOptions): Promise<Cluster>;
  /** Notes something that the run passes over, since no copy can show it. */
  skip(what: string): void;
}

/** A driver for copies of the clusters. Only Kubernetes' own controllers run there, and no file is written. */
export function rehearsalDriver(rehearsal: Rehearsal): Driver {
  return {
    connect: (options) => rehearsal.connect(options),
    readFile: liveDriver.readFile,
    writeFile: async () => {},
    removeFile: async () => {},
    canJudge(object, { hasOwnTest }) {
      const needsOperator = hasOwnTest || !isBuiltIn(object) || object.kind === "APIService";
      if (needsOperator) rehearsal.skip(`whether ${formatTitle({ ...object, ...object.metadata })} becomes ready`);
      return !needsOperator;
    },
    // No autoscaler adds a node to a rehearsal, and nothing there takes long.
    weighProblems: (problems) =>
      problems.map((problem) => (problem.severity === "slow" ? { ...problem, severity: "healable" } : problem)),
    // How the copy of an unchanged object fares says nothing about the real one.
    awaitsUnchanged: false,
    // No operator sets the fields that these resources read.
    mayLeavePending(pending) {
      for (const { title, note } of pending) rehearsal.skip(`${title}, which is known only ${note}`);
      return true;
    },
  };
}
