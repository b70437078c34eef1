import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import type { PlanView } from "./api";
import { toPageJson } from "./json";

/** What `scripts/build.ts` makes of the folder `web`. */
const built = (name: string): string => path.join(__dirname, "ui", name);

const FILES: Record<string, { name: string; type: string }> = {
  "/": { name: "index.html", type: "text/html" },
  "/app.js": { name: "app.js", type: "text/javascript" },
  "/app.css": { name: "app.css", type: "text/css" },
  "/icon.svg": { name: "icon.svg", type: "image/svg+xml" },
};

export function findAsset(pathname: string): { type: string; body: Buffer } | undefined {
  const file = Object.hasOwn(FILES, pathname) ? FILES[pathname] : undefined;
  return file && { type: file.type, body: readFileSync(built(file.name)) };
}

/** The plan page as one file. It has no script, since CI servers show their artifacts without. */
export function planPage(plan: PlanView): string {
  const { renderPlanPage } = createRequire(__filename)(built("plan-page.js")) as {
    renderPlanPage(plan: PlanView, style: { css: string; hash: string }): string;
  };
  const css = readFileSync(built("app.css"), "utf8");
  const hash = createHash("sha256").update(css).digest("base64");
  return renderPlanPage(JSON.parse(toPageJson(plan)) as PlanView, { css, hash });
}
