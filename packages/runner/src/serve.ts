import { createSecureContext } from "node:tls";
import { Worker } from "node:worker_threads";
import { KeelsonError, Redactor } from "@keelson/core";
import type { Result, StackEvent, Step } from "@keelson/engine";
import { entryPoint, preloadCompiler } from "@keelson/program";
import { builtInKinds } from "@keelson/schema";
import { execute } from "./execute";
import { forwardUncaught } from "./failures";
import { keepHeapSmall } from "./heap";
import { describeFailure, failedResult, maskWith } from "./launch-failure";
import { type LoadedStack, loadStack } from "./load";
import { type Envelope, GRACE, type Order, type Reply } from "./protocol";
import type { RunListener, RunRequest } from "./request";

/** Runs on a thread of its own, since a program in an endless loop would never notice that its caller has gone. */
const ORPHAN_GUARD = `setInterval(() => {
  try { process.kill(${process.ppid}, 0); } catch { setTimeout(() => process.kill(process.pid, "SIGKILL"), ${GRACE}); }
}, 1000);`;

const loaded = new Map<number, LoadedStack>();
const executing = new Map<number, AbortController>();
const questions = new Map<number, (answer: Extract<Order, { type: "answer" }>) => void>();
let loading = 0;
let isClosing = false;

function reply(id: number, message: Reply): void {
  const envelope: Envelope = { keelson: { id, ...message } };
  if (process.connected) process.send!(envelope, () => {});
}

/** A program has ended when Node has no work left. So the channel counts as work only while all runs wait for the caller. */
function updateChannel(): void {
  if (isClosing && executing.size === 0) return exit();
  if (loading + executing.size > questions.size) process.channel?.unref();
  else process.channel?.ref();
}

/** Exits once all is written, even if a program has left a timer or a socket open. */
function exit(): void {
  const written = (stream: NodeJS.WriteStream): Promise<unknown> => new Promise((done) => stream.write("", done));
  const sent = new Promise((done) => process.send!({}, done));
  void Promise.all([sent, written(process.stdout), written(process.stderr)]).then(() => process.exit(0));
}

function close(): void {
  isClosing = true;
  for (const run of executing.values()) run.abort();
  updateChannel();
}

function failure(id: number, error: unknown, { options }: RunRequest, redactor: Redactor): Result {
  const { message, trace } = describeFailure(error, maskWith(redactor, options.showSecrets), options.verbose);
  if (trace) reply(id, { type: "onNotice", value: trace });
  return failedResult(message, options);
}

async function load({ id, request, sharesProcess }: Extract<Order, { type: "load" }>): Promise<void> {
  const redactor = new Redactor();
  const onNotice = (value: string): void => reply(id, { type: "onNotice", value });
  try {
    if (!sharesProcess && id > 1) throw new KeelsonError("A runner that is not shared runs only one program.");
    const stack = await loadStack(request, { redactor, onNotice, sharesProcess });
    loaded.set(id, stack);
    reply(id, { type: "loaded", name: stack.name, stack: stack.stack });
  } catch (error) {
    reply(id, { type: "result", result: failure(id, error, request, redactor) });
  }
}

/** A listener that passes everything on to the caller's. */
function remoteListener(id: number, wanted: readonly (keyof RunListener)[], signal: AbortSignal): RunListener {
  const sent = new WeakSet<Step>();
  const brief = (step: Step): Step =>
    sent.has(step) ? ({ id: step.id, ...(step.outcome && { outcome: step.outcome }) } as Step) : (sent.add(step), step);
  const briefEvent = (event: StackEvent): StackEvent => {
    if (event.type === "plan") return { ...event, steps: event.steps.map(brief) };
    return event.type === "step" ? { ...event, step: brief(event.step) } : event;
  };
  const all: RunListener = {
    onEvent: (event) => reply(id, { type: "onEvent", value: briefEvent(event) }),
    onPodLog: (value) => reply(id, { type: "onPodLog", value }),
    onLocations: (value) => reply(id, { type: "onLocations", value }),
    confirm: (steps) =>
      new Promise<boolean>((resolve, reject) => {
        questions.set(id, ({ agreed, error }) =>
          error === undefined ? resolve(agreed) : reject(new KeelsonError(error)),
        );
        updateChannel();
        reply(id, { type: "confirm", steps: steps.map(brief) });
      }),
  };
  return { ...Object.fromEntries(wanted.map((name) => [name, all[name]])), signal };
}

async function run({ id, listeners }: Extract<Order, { type: "execute" }>): Promise<void> {
  const stack = loaded.get(id)!;
  const controller = new AbortController();
  loaded.delete(id);
  executing.set(id, controller);
  let result: Result;
  try {
    result = await execute(stack, remoteListener(id, listeners, controller.signal));
  } catch (error) {
    result = failure(id, error, stack.request, stack.redactor!);
  }
  reply(id, { type: "result", result });
  executing.delete(id);
  questions.delete(id);
}

/** Programs load one at a time, since each has ended only when the whole process is idle. */
let latestLoad = Promise.resolve();

function obey(order: Order): void {
  switch (order.type) {
    case "preload":
      entryPoint("index");
      builtInKinds();
      // The first secure context parses Node's root certificates.
      createSecureContext();
      return preloadCompiler();
    case "load":
      loading++;
      latestLoad = latestLoad.then(() => load(order)).then(() => (loading--, updateChannel()));
      return;
    case "execute":
      return void run(order).then(updateChannel);
    case "answer":
      questions.get(order.id)?.(order);
      return void questions.delete(order.id);
    case "cancel":
      return executing.get(order.id)?.abort();
    case "close":
      return close();
  }
}

/** Carries out the orders of the `Runner` that has started this process. */
export function serve(): void {
  keepHeapSmall();
  new Worker(ORPHAN_GUARD, { eval: true, env: {}, execArgv: [] }).unref();
  // A terminal sends its Ctrl-C to the caller too, which decides what it means.
  process.on("SIGINT", () => {});
  for (const event of ["SIGTERM", "SIGHUP", "disconnect"]) process.on(event, close);
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
  // Node's own report could show a secret.
  process.on("uncaughtException", (error) => forwardUncaught(error) || process.exit(1));
  process.on("message", (order: Order) => (obey(order), updateChannel()));
}
