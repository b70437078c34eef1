import { sameData } from "@keelson/data";
import type { Observed, Verdict } from "./types";

type Judge<T> = (object: T) => Verdict;

/**
 * Makes a judge distrust the status that an object had when its spec was changed. Many controllers don't say which
 * generation a status describes. One that has nothing new to say writes nothing, so the distrust lasts only a while.
 */
export function afterChange<T extends Observed>(judge: Judge<T>, changed: T): Judge<T> {
  return (object) => {
    const verdict = judge(object);
    const restsOnStatus =
      verdict.state === "ready" ? verdict.basis !== undefined : verdict.state === "failed" || verdict.failing;
    return restsOnStatus && sameData(object.status, changed.status)
      ? { state: "waiting", message: "its status is still that from before the change", otherwise: verdict }
      : verdict;
  };
}
