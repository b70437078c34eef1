import { type SpawnOptions, spawn } from "node:child_process";
import { text } from "node:stream/consumers";
import type { Result } from "keelson";
import { type ProxiedRequest, type Verdict, isWrite, proxy, until } from "./state";
import { dice } from "./dice";

const plain = { "content-type": "text/plain" };

export const FAULTS: Record<string, Verdict> = {
  dropped: "drop",
  lost: "lose",
  "429": { status: 429, headers: { "retry-after": "0" } },
  "500 from etcd": { status: 500 },
  "500": { status: 500, message: "Internal error occurred" },
  "502 from a gateway": { status: 502, body: "<html>Bad Gateway</html>" },
  "503": { status: 503 },
  "404 from a gateway": { status: 404, body: "404 page not found", headers: plain },
  "403 from a gateway": { status: 403, body: "Forbidden", headers: plain },
  "200 with HTML": { status: 200, body: "<html>Log in</html>", headers: { "content-type": "text/html" } },
};

/** How often each thing has really happened. */
export const tally: Record<string, number> = {};
export const count = (what: string) => void (tally[what] = (tally[what] ?? 0) + 1);

export interface Trouble {
  seed: string;
  /** The process gets SIGKILL when it sends this write. */
  killAt: number;
  /** Whether that write still reaches the server. */
  lands: boolean;
}

/** Runs a script's command with faults on the way. Resolves to its result, or to undefined if it was killed. */
export async function runFaulty(args: string[], options: SpawnOptions, trouble?: Trouble): Promise<Result | undefined> {
  const { chance, pick } = dice(trouble?.seed ?? "");
  const [forwarded, streaks] = [[] as ProxiedRequest[], new Map<string, number>()];
  let [writes, isKilled] = [0, false];
  const verdictOn = (request: ProxiedRequest): Verdict => {
    if (!trouble) return "pass";
    if (isKilled) return "drop";
    if (isWrite(request) && ++writes === trouble.killAt) {
      // The whole group goes, as when a machine does.
      isKilled = process.kill(-child.pid!, "SIGKILL");
      return trouble.lands ? "lose" : "drop";
    }
    // A server that has never answered is rightly taken to be down, and so is one that keeps failing the same request.
    const [key, streak] = [request.method + request.url, streaks.get(request.method + request.url) ?? 0];
    const faulty = route.requests.length > 2 && streak < 3 && chance(isWrite(request) ? 0.25 : 0.1);
    streaks.set(key, faulty ? streak + 1 : 0);
    if (!faulty) return "pass";
    const fault = request.watch ? "cut watch" : pick(Object.keys(FAULTS));
    count(fault);
    return FAULTS[fault] ?? { cutAfter: 50 };
  };
  const route = await proxy((request) => {
    const verdict = verdictOn(request);
    if (isWrite(request) && (verdict === "pass" || verdict === "lose")) forwarded.push(request);
    return verdict;
  });
  const flags = ["--json", "--yes", "--kubeconfig", route.kubeconfig];
  const child = spawn(process.execPath, [...args, ...flags], { ...options, stdio: "pipe", detached: true });
  const exited = new Promise((resolve) => child.on("exit", (code, signal) => resolve(code ?? signal)));
  const [out, err, end] = await Promise.all([text(child.stdout), text(child.stderr), exited]);
  await until(() => forwarded.every(({ status }) => status));
  await route.close();
  if (end === "SIGKILL") return undefined;
  if (!out) throw new Error(`It ended with ${end}, and printed no result: ${err}`);
  const result = JSON.parse(out);
  expect(end).toBe(result.ok ? 0 : 1);
  return result;
}
