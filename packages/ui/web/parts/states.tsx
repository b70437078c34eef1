import type { ComponentChildren, VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { relativeTime } from "../text";
import type { Loaded } from "../use-api";
import { Icon, type Tone } from "./badges";

export function Notice({ tone, title, children }: { tone: Tone; title?: string; children?: ComponentChildren }): VNode {
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : undefined}>
      <Icon name={tone === "bad" ? "failed" : tone === "warn" ? "warning" : "waiting"} />
      <div>
        {title && <strong>{title}</strong>}
        <div class="message">{children}</div>
      </div>
    </div>
  );
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }): VNode {
  return (
    <div class="empty">
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}

export function Loading({ children }: { children: string }): VNode {
  return (
    <p class="loading" role="status">
      <span class="spinner" />
      {children}
    </p>
  );
}

/** Shows what has been read, that it is still being read, or why it can't be. */
export function Await<T>({
  what,
  from: { data, error },
  children,
}: {
  what: string;
  from: Loaded<T>;
  children(data: T): ComponentChildren;
}): VNode {
  const title = data === undefined ? `Can't read ${what}` : "What you see may be out of date";
  return (
    <>
      {error && (
        <Notice tone="bad" title={title}>
          {error}
        </Notice>
      )}
      {data === undefined ? !error && <Loading>{`Reading ${what}…`}</Loading> : children(data)}
    </>
  );
}

/** Renders a component again every few seconds, for what it says of the time. */
export function useClock(): void {
  const [, setNow] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 5_000);
    return () => clearInterval(timer);
  }, []);
}

export function Time({ time }: { time: string }): VNode {
  useClock();
  return (
    <time dateTime={time} title={new Date(time).toLocaleString()}>
      {relativeTime(time)}
    </time>
  );
}

/** Text that keeps its lines. It can be scrolled by keyboard. */
export function Code({ children }: { children: string }): VNode {
  return (
    <pre class="code" tabIndex={0}>
      {children}
    </pre>
  );
}
