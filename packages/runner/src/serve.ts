import { writeFileSync } from "node:fs";
import { createSecureContext } from "node:tls";
import { Worker } from "node:worker_threads";
import { KeelsonError } from "@keelson/core";
import type { StackEvent, Step } from "@keelson/engine";
import { attempt, entryPoint, preloadCompiler } from "@keelson/program";
import { builtInKinds } from "@keelson/schema";
import { forwardUncaught } from "./failures";
import { keepHeapSmall } from "./heap";
import { failedResult } from "./launch-failure";
import { Member } from "./member";
import { type Envelope, GRACE, INPUTS_FD, type Order, type Reply } from "./protocol";
import type { RunListener } from "./request";

/** Runs on a thread of its own, since a program in an endless loop would never notice that its caller has gone. */
const ORPHAN_GUARD = `setInterval(() => {
  try { process.kill(${process.ppid}, 0); } catch { setTimeout(() => process.kill(process.pid, "SIGKILL"), ${GRACE}); }
}, 1000);`;

const loaded = new Map<number, { member: Member; isVerbose: boolean }>();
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

async function load({ id, request, sharesProcess, reportsInputs }: Extract<Order, { type: "load" }>): Promise<void> {
  if (!sharesProcess && id > 1)
    return reply(id, {
      type: "result",
      result: failedResult("A runner that is not shared runs only one program.", request.options),
    });
  const member = new Member(
    request,
    sharesProcess,
    (value) => reply(id, { type: "onNotice", value }),
    reportsInputs
      ? (input) => attempt(() => writeFileSync(INPUTS_FD, `${JSON.stringify({ id, input })}\n`))
      : undefined,
  );
  const outcome = await member.load();
  if (!outcome.failure) loaded.set(id, { member, isVerbose: request.options.verbose === true || !request.among });
  reply(id, { type: "loaded", ...outcome });
}

/**
 * A listener that passes everything on to the caller's.
 * @param isVerbose whether the caller wants to hear of each request
 */
function remoteListener(
  id: number,
  wanted: readonly (keyof RunListener)[],
  signal: AbortSignal,
  isVerbose: boolean,
): RunListener {
  const sent = new WeakSet<Step>();
  const brief = (step: Step): Step =>
    sent.has(step) ? ({ id: step.id, ...(step.outcome && { outcome: step.outcome }) } as Step) : (sent.add(step), step);
  const briefEvent = (event: StackEvent): StackEvent => {
    if (event.type === "plan") return { ...event, steps: event.steps.map(brief) };
    return event.type === "step" ? { ...event, step: brief(event.step) } : event;
  };
  const all: RunListener = {
    onEvent(event) {
      if (isVerbose || event.type !== "request") reply(id, { type: "onEvent", value: briefEvent(event) });
    },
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

async function run({ id, listeners, among }: Extract<Order, { type: "execute" }>): Promise<void> {
  const { member, isVerbose } = loaded.get(id)!;
  const controller = new AbortController();
  loaded.delete(id);
  executing.set(id, controller);
  const result = await member.execute(remoteListener(id, listeners, controller.signal, isVerbose), among);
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
