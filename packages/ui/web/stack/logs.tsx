import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Container } from "../../src/api";
import { Select } from "../parts/controls";
import { Await, Empty } from "../parts/states";
import { useApi } from "../use-api";

/** A log, which stays at its end until the reader scrolls away from there. */
function Tail({ text }: { text: string }): VNode {
  const [box, isAtEnd] = [useRef<HTMLPreElement>(null), useRef(true)];
  useLayoutEffect(() => {
    if (isAtEnd.current) box.current!.scrollTop = box.current!.scrollHeight;
  }, [text]);
  return (
    <pre
      class="code log"
      ref={box}
      tabIndex={0}
      onScroll={({ currentTarget: { scrollTop, scrollHeight, clientHeight } }) =>
        (isAtEnd.current = scrollTop + clientHeight > scrollHeight - 8)
      }
    >
      {text}
    </pre>
  );
}

const nameOf = ({ podName, name }: Container): string => `${podName}/${name}`;

export function Logs({
  api,
  containers,
  query,
}: {
  api: string;
  containers: readonly Container[];
  query: URLSearchParams;
}): VNode {
  // The order of the containers changes with their health, and the log must not change under the reader.
  const first = useRef(nameOf(containers[0]!));
  const chosen = containers.find((one) => nameOf(one) === (query.get("container") ?? first.current)) ?? containers[0]!;
  const [choices, setChoices] = useState<Record<string, boolean>>({});
  const name = nameOf(chosen);
  const previous = (choices[name] ??= chosen.previous);
  const path = `${api}/log?${new URLSearchParams({ id: chosen.pod, container: chosen.name })}${previous ? "&previous" : ""}`;
  const log = useApi<{ text: string }>(path, 3_000);
  return (
    <>
      <div class="toolbar">
        <Select
          label="Container"
          name="container"
          value={name}
          options={containers.map((one) => [nameOf(one), nameOf(one)])}
        />
        <label>
          <input type="checkbox" checked={previous} onChange={() => setChoices({ ...choices, [name]: !previous })} />{" "}
          Before its last restart
        </label>
      </div>
      <Await what="the log" from={log}>
        {({ text }) => (text ? <Tail key={path} text={text} /> : <Empty title="The log is empty." />)}
      </Await>
    </>
  );
}
