import { renderToString } from "preact-render-to-string";
import type { PlanView } from "../src/api";
import { Plan, PlanHeading } from "./plan/plan";

/** The file of `preview --format html`. Its Content-Security-Policy allows its own style sheet, and nothing else. */
export function renderPlanPage(plan: PlanView, { css, hash }: { css: string; hash: string }): string {
  return `<!doctype html>${renderToString(
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <meta http-equiv="content-security-policy" content={`default-src 'none'; style-src 'sha256-${hash}'`} />
        <title>{`Plan for ${plan.name ? `${plan.name}/` : ""}${plan.stack}`}</title>
        <style dangerouslySetInnerHTML={{ __html: css }} />
      </head>
      <body>
        <main class="page">
          <header class="heading">
            <PlanHeading plan={plan} />
            <time class="muted" dateTime={plan.time}>{`${plan.time.slice(0, 16).replace("T", " ")} UTC`}</time>
          </header>
          <Plan plan={plan} isStatic />
        </main>
      </body>
    </html>,
  )}`;
}
