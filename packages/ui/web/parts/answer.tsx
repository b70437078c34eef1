import type { ComponentChildren, VNode } from "preact";
import type { Answer } from "../../src/api";
import { type Loaded, ask, useApi } from "../use-api";
import { Await, Loading, Notice, Time } from "./states";

export type LoadedAnswer<T> = Loaded<Answer<T>> & { path: string };

export const useAnswer = <T,>(path: string): LoadedAnswer<T> => ({ ...useApi<Answer<T>>(path, 500), path });

/** How a page speaks of the work behind its answer. */
export interface Wording {
  /** `the plan`. */
  what: string;
  /** `Planning stack.ts…` */
  busy: string;
  /** `Planned`, which the time follows. */
  done: string;
  button: string;
  /** The title above an error. */
  failed: string;
}

/** Shows what comes from running programs, with its age and a button that has it made again. */
export function AnswerFrame<T>({
  from,
  wording,
  children,
}: {
  from: LoadedAnswer<T>;
  wording: Wording;
  children(value: T): ComponentChildren;
}): VNode {
  const again = (attempt: number): void =>
    void ask(`${from.path}${from.path.includes("?") ? "&" : "?"}replacing=${attempt}`).catch(() => {});
  return (
    <Await what={wording.what} from={from}>
      {({ attempt, isBusy, time, value, error, warning }) => (
        <>
          <div class="toolbar">
            {isBusy || !time ? (
              <Loading>{wording.busy}</Loading>
            ) : (
              <p class="loading">
                {wording.done} <Time time={time} />.
              </p>
            )}
            <span class="grow" />
            <button onClick={() => again(attempt)}>{wording.button}</button>
          </div>
          {warning && (
            <Notice tone="bad" title="What you see may be out of date">
              {warning}
            </Notice>
          )}
          {error && (
            <Notice tone="bad" title={wording.failed}>
              {error}
            </Notice>
          )}
          {value !== undefined && children(value)}
        </>
      )}
    </Await>
  );
}
