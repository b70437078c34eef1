import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { StackGraph, Standing } from "../../src/api";
import { href } from "../address";
import { Icon } from "../parts/badges";
import { Section } from "../parts/lists";
import { Notice } from "../parts/states";
import { Edges } from "../stack/graph";
import { NODE, layOut } from "../stack/layout";
import { STANDINGS, stackHref } from "./overview";

/** How wide a shelf of stacks that have no line between them may grow, in pixels. */
const room = (): number => Math.min(document.documentElement.clientWidth, 1_240) - 64;

/** The stacks of one environment, each to the right of those that it needs. */
export function RepositoryGraph({
  graph: { stacks, errors },
  standings,
  environment,
}: {
  graph: StackGraph;
  standings: readonly Standing[];
  environment: string;
}): VNode {
  const layout = useMemo(() => {
    const nodes = stacks.map(({ title, needs }) => ({
      ...{ id: title, kind: "Stack", component: [] },
      needs: needs.map((other) => other.title),
    }));
    return layOut(nodes, room());
  }, [stacks]);
  const reasons = stacks.flatMap(({ title, needs }) => needs.map((other) => `${title} ${other.reason} ${other.title}`));
  return (
    <>
      {errors.map((error) => (
        <Notice key={error} tone="bad">
          {error}
        </Notice>
      ))}
      <div class="card graph" role="region" aria-label="The stacks" tabIndex={0}>
        <div class="canvas" style={{ width: layout.width, height: layout.height }}>
          {layout.nodes.map(({ id, x, y }) => {
            const { program } = stacks.find(({ title }) => title === id)!;
            const standing = standings.find((one) => one.program === program && one.stack === environment);
            const { tone, icon } = STANDINGS[standing?.health ?? "unknown"];
            const address = (standing && stackHref(standing)) ?? href(["plan"], { stack: environment, q: id });
            return (
              <a key={id} class={`node ${tone}`} style={{ left: x, top: y, ...NODE }} href={address}>
                <Icon name={icon} />
                <span class="name">{id}</span>{" "}
                <span class="about">{[standing?.health, program].filter(Boolean).join(" · ")}</span>
              </a>
            );
          })}
          <Edges edges={layout.edges} />
        </div>
      </div>
      {reasons.length > 0 && (
        <Section title="Why one stack comes after another" count={reasons.length}>
          <ul class="card rows">
            {reasons.map((text) => (
              <li key={text} class="message">
                {text}
              </li>
            ))}
          </ul>
        </Section>
      )}
    </>
  );
}
