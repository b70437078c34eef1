import { readFileSync } from "node:fs";
import { request } from "node:http";
import { type Browser, type Locator, type Page, chromium } from "playwright-core";
import { findIn } from "../packages/sandbox/src/programs/cache";
import { BIN, eventually, type project } from "./project";

const running: (() => unknown)[] = [];
afterAll(() => Promise.all(running.map((stop) => stop())));

/** Starts `keelson ui` in a project, until the test file ends. */
export async function startUi(folder: ReturnType<typeof project>, args: string[] = [], env = {}) {
  const started = folder.start(process.execPath, [BIN, "ui", ...args], env);
  const { child, printed, ended } = started;
  running.push(() => (child.kill("SIGINT"), ended));
  await eventually(() => printed.out.includes("\n") || child.exitCode !== null);
  if (!printed.out) throw new Error(printed.err);
  const url = new URL(printed.out.trim());
  const token = url.searchParams.get("token")!;
  /** Unlike `fetch`, it can send any Host and Origin. */
  const send = (path: string, { method = "GET", headers = {} } = {}) =>
    new Promise<{ status: number; headers: any; text: string }>((resolve, reject) => {
      request(url.origin + path, { method, headers }, async (response) => {
        const text = Buffer.concat(await response.toArray()).toString();
        resolve({ status: response.statusCode!, headers: response.headers, text });
      })
        .on("error", reject)
        .end();
    });
  const api = async (path: string, query = {}) => {
    const headers = { authorization: `Bearer ${token}` };
    return JSON.parse((await send(`/api/${path}?${new URLSearchParams(query)}`, { headers })).text);
  };
  return { ...started, url, token, send, api };
}

const executablePath = findIn(process.env.PATH, "chromium");

/** Skipped without `chromium` on the PATH, but never in CI. */
export const browserTest = executablePath || process.env.CI ? test : test.skip;

let browser: Promise<Browser> | undefined;

/** Opens an address. `faults` collects errors, violations of the content security policy, and requests to elsewhere. */
export async function visit(url: string, colorScheme: "light" | "dark" = "light") {
  if (!browser) {
    if (!executablePath) throw new Error("The browser tests need chromium on the PATH.");
    const noLookups = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1";
    browser = chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic", noLookups] });
    running.push(async () => (await browser)?.close());
  }
  const page = await (await browser).newPage({ colorScheme, reducedMotion: "reduce" });
  page.setDefaultTimeout(60_000);
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
  page.on("request", (sent) => new URL(sent.url()).origin === new URL(url).origin || faults.push(sent.url()));
  await page.goto(url);
  return { page, faults };
}

const AXE = readFileSync(require.resolve("axe-core/axe.min.js"), "utf8");

/** What axe finds, in the light theme and in the dark one. */
export async function accessibilityFaults(page: Page): Promise<string[]> {
  await page.evaluate(`window.axe ? undefined : void (() => { ${AXE} })()`);
  const faults: string[] = [];
  for (const [colorScheme, rules] of [
    ["dark", '{ runOnly: ["color-contrast"] }'],
    ["light", "{}"],
  ] as const) {
    await page.emulateMedia({ colorScheme });
    const { violations } = await page.evaluate<any>(
      `axe.run({ ...${rules}, preload: false, resultTypes: ["violations"] })`,
    );
    faults.push(...violations.map(({ id, nodes }: any) => `${colorScheme} ${id}: ${nodes[0].html}`));
  }
  return faults;
}

export const NARROW = { width: 400, height: 800 };

/** What makes a page hard to read in a narrow window: text beyond the screen, squeezed into a column, or over other text. */
export function layoutFaults(page: Page): Promise<string[]> {
  return page.evaluate<string[]>(`(() => {
    const faults = [], walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), lines = [];
    for (let node; (node = walker.nextNode()); ) {
      const [text, holder] = [node.data.trim(), node.parentElement];
      if (!text || !holder.checkVisibility() || holder.closest("pre, select, .graph, .skip, .troubles, .revisions")) continue;
      const range = document.createRange();
      range.selectNode(node);
      const boxes = [...range.getClientRects()];
      if (boxes.some(({ right }) => right > innerWidth + 1)) faults.push("beyond the screen: " + text);
      if (boxes.length > 2 && text.length / boxes.length < 9) faults.push("squeezed: " + text);
      const overlaps = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 4 && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 6;
      if (!holder.closest("main")) continue;
      if (boxes.some((box) => lines.slice(-40).some((other) => overlaps(box, other)))) faults.push("over other text: " + text);
      lines.push(...boxes);
    }
    return faults;
  })()`);
}

/** Whether an element is in the window, with nothing over its middle. */
export const isInSight = (locator: Locator): Promise<boolean> =>
  locator.evaluate((element: any) => {
    const { left, top, width, height } = element.getBoundingClientRect();
    return element.contains(element.ownerDocument.elementFromPoint(left + width / 2, top + Math.min(height, 20) / 2));
  });
