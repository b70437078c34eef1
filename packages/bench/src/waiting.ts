import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Lab, ROOT } from "./lab";

export interface Waiting {
  /** From sending each status change to the event that reports its object ready, in milliseconds. */
  delays: number[];
  /** How many different watches a wait for 200 Deployments used. */
  watches: number;
}

interface Event {
  type: string;
  state?: string;
  url?: string;
  step?: { name: string };
}

type Kind = new (name: string, args: object) => unknown;

/** The part of the built package that this file uses. */
interface Sdk {
  Deployment: Kind;
  Service: Kind;
  Stack: new (options: object) => { up(): Promise<{ ok: boolean; errors: string[] }> };
}

async function up(lab: Lab, name: string, program: (sdk: Sdk) => void, onEvent: (event: Event) => void): Promise<void> {
  const sdk = (await import(path.join(ROOT, "dist/index.js"))) as Sdk;
  await lab.send("POST", "/api/v1/namespaces", { metadata: { name } });
  const { ok, errors } = await new sdk.Stack({
    name,
    namespace: name,
    kubeconfig: lab.kubeconfig("loopback"),
    program: () => program(sdk),
    onEvent,
  }).up();
  if (!ok) throw new Error(errors.join("\n"));
}

/** Gives 20 load balancers their addresses, one by one, while a run waits for them. */
async function measureDelays(lab: Lab): Promise<number[]> {
  const names = Array.from({ length: 20 }, (_, index) => `balancer-${index}`);
  const [waiting, sent, delays] = [new Set<string>(), new Map<string, number>(), [] as number[]];
  const service = {
    metadata: { annotations: { "sandbox.keelson/pending": "true" } },
    spec: { type: "LoadBalancer", ports: [{ port: 80 }] },
  };
  const run = up(
    lab,
    "delays",
    ({ Service }) => names.forEach((name) => new Service(name, service)),
    ({ state, step }) => {
      if (state === "waiting") waiting.add(step!.name);
      if (state === "done") delays.push(performance.now() - sent.get(step!.name)!);
    },
  );
  while (waiting.size < names.length) await Promise.race([run, sleep(50)]);
  for (const name of names) {
    await sleep(130);
    sent.set(name, performance.now());
    const status = { loadBalancer: { ingress: [{ ip: "192.0.2.1" }] } };
    await lab.send(
      "PATCH",
      `/api/v1/namespaces/delays/services/${name}/status`,
      { status },
      "application/merge-patch+json",
    );
  }
  await run;
  return delays;
}

async function countWatches(lab: Lab): Promise<number> {
  const watches = new Set<string>();
  const program = ({ Deployment }: Sdk): void => {
    for (let index = 0; index < 200; index++) {
      const labels = { app: `app-${index}` };
      const template = {
        metadata: { labels, annotations: { "sandbox.keelson/start-delay": "2s" } },
        spec: { containers: [{ name: "app", image: "nginx:1.28" }] },
      };
      new Deployment(labels.app, { spec: { selector: { matchLabels: labels }, template } });
    }
  };
  await up(
    lab,
    "watches",
    program,
    ({ url }) => void (url?.includes("watch=") && watches.add(url.replace(/resourceVersion=\d+/, ""))),
  );
  return watches.size;
}

export async function measureWaiting(lab: Lab): Promise<Waiting> {
  return { delays: await measureDelays(lab), watches: await countWatches(lab) };
}
