import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";
import { HEAD, judged, table, time } from "./figures";
import type { Lab } from "./lab";
import { deploy } from "./scale";
import { keelson, median } from "./tools";
import { type Workload, workloadProgram } from "./workload";

/** Starts a command that goes on, and gives the means to wait for a line that it prints. */
function start(
  lab: Lab,
  [program, ...args]: string[],
  cwd: string,
): { line(pattern: RegExp): Promise<string>; stop(): Promise<unknown> } {
  const env = { ...lab.env, KUBECONFIG: lab.kubeconfig("loopback") };
  const child = spawn("bash", ["-c", 'exec "$@" 2>&1', "bash", program!, ...args], {
    cwd,
    env,
    stdio: ["ignore", "pipe", "inherit"],
  });
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  return {
    async line(pattern) {
      for (let next; !(next = await lines.next()).done;) if (pattern.test(next.value)) return next.value as string;
      throw new Error(`${args.join(" ")} ended before it printed ${pattern}.`);
    },
    stop: () => (child.kill("SIGTERM"), once(child, "exit")),
  };
}

/** Measures the time from saving a file until the server has answered the write of the changed object. */
async function measureSave(lab: Lab, rounds: number): Promise<string[]> {
  const workload: Workload = { name: "watched", apps: 200, kinds: "all" };
  const { cwd } = await deploy(lab, workload);
  const watch = start(lab, keelson("up", "--watch", "--verbose"), cwd);
  const delays: number[] = [];
  for (let edition = 1; edition <= rounds; edition++) {
    await watch.line(/^Watching/);
    await sleep(2_000);
    const saved = performance.now();
    writeFileSync(path.join(cwd, "stack.ts"), workloadProgram({ ...workload, edition }));
    await watch.line(/^PATCH (?!.*dryRun)/);
    delays.push(performance.now() - saved);
  }
  await watch.stop();
  const delay = median(delays);
  return [
    "From a save under `up --watch` to the first write, in a stack of 1,000",
    judged(`${delay.toFixed(0)} ms`, delay < 300),
    "under 300 ms",
  ];
}

/** Resolves in the first frame that has a node. Playwright's own waits look only now and then. */
const DRAWN = `new Promise(function look(resolve) {
  requestAnimationFrame(() => (document.querySelector(".node") ? resolve() : look(resolve)));
})`;

/** Scrolls for two seconds' worth of frames, and gives the time between each two. */
const SCROLL = `new Promise((resolve) => {
  const times = [];
  requestAnimationFrame(function frame(time) {
    document.querySelector(".graph").scrollTop += 60;
    if (times.push(time) <= 120) requestAnimationFrame(frame);
    else resolve(times.slice(1).map((one, index) => one - times[index]));
  });
})`;

/** Measures the time until the graph is on the screen, with a new server and a new tab. */
async function measureGraph(lab: Lab, rounds: number, executablePath: string): Promise<string[][]> {
  await deploy(lab, { name: "graph", apps: 1_000, kinds: "all" }, keelson("up", "--skip-preview"));
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  const [openings, frames]: [number[], number[]] = [[], []];
  for (let round = 0; round < rounds; round++) {
    const ui = start(lab, [...keelson("ui").slice(0, -1), "--no-open"], lab.scratch);
    const [url, page] = [await ui.line(/^http/), await browser.newPage()];
    await lab.settle();
    const started = performance.now();
    await page.goto(`${url}#/stacks/default/graph/default`);
    await page.evaluate(DRAWN);
    openings.push((performance.now() - started) / 1000);
    await page.getByText("No drift").waitFor();
    frames.push(...(await page.evaluate<number[]>(SCROLL)));
    await Promise.all([page.close(), ui.stop()]);
  }
  await browser.close();
  const [seconds, slow] = [median(openings), frames.sort((a, b) => a - b)[Math.floor(frames.length * 0.95)]!];
  return [
    ["Opening the graph of 5,000 objects in `keelson ui`", judged(time({ seconds }), seconds < 2), "under 2 s"],
    [
      "A frame while scrolling it, without a GPU",
      `median ${median(frames).toFixed(0)} ms, 95th percentile ${slow.toFixed(0)} ms`,
      "",
    ],
  ];
}

export async function measureInteractive(lab: Lab, rounds: number): Promise<string> {
  const browser = lab.output("bash", ["-c", "command -v chromium || true"]);
  if (!browser) console.error("The web view is left out: chromium is not on the PATH.");
  return table(HEAD, [await measureSave(lab, rounds), ...(browser ? await measureGraph(lab, rounds, browser) : [])]);
}
