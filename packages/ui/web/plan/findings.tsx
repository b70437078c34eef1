import type { VNode } from "preact";
import type { Diagnostic } from "../../src/api";
import { Badge, Icon } from "../parts/badges";
import { Section } from "../parts/lists";

/** How many findings of a section stand in the open. The others must not push the steps out of sight. */
const OPEN = 4;

function Rows({ findings }: { findings: readonly Diagnostic[] }): VNode {
  return (
    <ul class="rows">
      {findings.map(({ severity, code, policy, title, location, message, hint }, index) => (
        <li key={index}>
          <Badge tone={severity === "error" ? "bad" : "warn"} icon={severity === "error" ? "failed" : "warning"}>
            {severity}
          </Badge>
          <div>
            <div class="message">
              <strong>{title}</strong>{" "}
              <span class="muted">
                {[location && [location.file, location.line ?? []].flat().join(":"), !policy && code]
                  .filter(Boolean)
                  .join(" · ")}
              </span>
            </div>
            <div class="message">{[message, hint].filter(Boolean).join("\n")}</div>
          </div>
        </li>
      ))}
    </ul>
  );
}

export function Findings({ title, findings }: { title: string; findings: readonly Diagnostic[] }): VNode | null {
  if (findings.length === 0) return null;
  const shown = findings.length > OPEN + 1 ? OPEN : findings.length;
  return (
    <Section title={title} count={findings.length}>
      <div class="card">
        <Rows findings={findings.slice(0, shown)} />
        {shown < findings.length && (
          <details class="step more">
            <summary>
              <Icon name="chevron" />
              {`${findings.length - shown} more`}
            </summary>
            <Rows findings={findings.slice(shown)} />
          </details>
        )}
      </div>
    </Section>
  );
}
