import type { VNode } from "preact";
import type { RevisionSummary, StackFacts } from "../../src/api";
import { Badge } from "../parts/badges";
import { Time, useClock } from "../parts/states";
import { noDrift } from "../text";

export function Running({ holder, since }: NonNullable<StackFacts["running"]>): VNode {
  return (
    <span>
      <Badge tone="info">
        <span class="spinner" />
        run in progress
      </Badge>{" "}
      <span class="muted">
        {`by ${holder.replace(/ \(process .*/, "")}`}
        {since && (
          <>
            , started <Time time={since} />
          </>
        )}
      </span>
    </span>
  );
}

export function LastRun({ number, ok, time, user }: RevisionSummary): VNode {
  return (
    <span>
      {`Revision ${number}${ok ? "," : ""} `}
      {!ok && (
        <Badge tone="bad" icon="failed">
          failed
        </Badge>
      )}{" "}
      <span class="muted">
        <Time time={time} />
        {user && ` by ${user}`}
      </span>
    </span>
  );
}

export function Expiry({ time }: { time: string }): VNode {
  useClock();
  return Date.parse(time) < Date.now() ? (
    <Badge tone="warn" icon="warning">
      expired <Time time={time} />
    </Badge>
  ) : (
    <span>
      expires <Time time={time} />
    </span>
  );
}

/** Who has suspended a stack or holds some of its objects, when and why. */
export function Brake({ label, time, user, message }: NonNullable<StackFacts["suspended"]> & { label: string }): VNode {
  return (
    <span>
      <Badge tone="warn" icon="warning">
        {label}
      </Badge>{" "}
      <Time time={time} />
      {user && ` by ${user}`}
      {message && `: ${message}`}
    </span>
  );
}

export function Drift({
  drifted,
  unchecked,
  total,
}: {
  drifted: number;
  unchecked: number;
  total?: number | undefined;
}): VNode {
  return drifted > 0 ? (
    <Badge tone="info" icon="drift">{`${drifted} drifted`}</Badge>
  ) : (
    <span class="muted">{noDrift(unchecked, total)}</span>
  );
}
