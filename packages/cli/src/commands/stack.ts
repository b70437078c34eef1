import { stringifyJson } from "@keelson/cluster";
import { KeelsonError, getField } from "@keelson/core";
import * as engine from "@keelson/engine";
import { type Command, Option } from "commander";
import type { Context } from "../context";
import { addFlags, type FlagName, type StackFlags } from "../flags";
import { renderMarkdown } from "../render/markdown";
import { renderOutputs, renderRehearsal, renderStatus } from "../render/results";
import { renderDiff, renderRevisions } from "../render/revisions";
import type { StackCommand } from "./stack-command";
import { runStackCommand } from "./stack-run";

const WHERE: FlagName[] = [
  "name",
  "stack",
  "config",
  "programTimeout",
  "kubeconfig",
  "context",
  "sandbox",
  "stateNamespace",
  "namespace",
];
const SHOWING: FlagName[] = ["showSecrets", "full", "json", "verbose"];
const PLANNING: FlagName[] = [
  "target",
  "exclude",
  "replace",
  "adopt",
  "moved",
  "forceConflicts",
  "removeAdditions",
  "allowDataLoss",
  "maxDeletes",
  "expectNoChanges",
  "verify",
  "parallel",
];
const WRITING: FlagName[] = ["yes", "message", "skipAwait", "timeout", "patience", "lockTimeout"];

const OF_PODS = {
  program: "providers",
  flags: [...WHERE, "verbose"] as FlagName[],
  aside: true,
  streams: true,
} as const;

function revisionNumber(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new KeelsonError(`"${text}" is not a revision's number. The command revisions lists them.`);
}

function oneOutput({ outputs }: engine.Result, name: string): string {
  const value = getField(outputs, name);
  if (value === undefined)
    throw new KeelsonError(
      `The stack has no output "${name}". Its outputs: ${Object.keys(outputs).join(", ") || "none"}.`,
    );
  return typeof value === "string" ? value : stringifyJson(value);
}

function describeForgotten(steps: readonly engine.Step[], { toHelm }: StackFlags): string | undefined {
  const done = steps.filter(({ outcome, retained }) => outcome === "done" && retained);
  const [first] = done;
  if (!first) return undefined;
  if (toHelm) return "It is Helm's now. Remove the chart from the program.";
  return done.length === 1
    ? `Forgot ${engine.formatTitle(first)}. If the program still declares it, remove it there too.`
    : `${done.map((step) => `Forgot ${engine.formatTitle(step)}.`).join("\n")}\nIf the program still declares them, remove them there too.`;
}

const COMMANDS: StackCommand[] = [
  {
    name: "preview",
    description: "show what up would change, and change nothing",
    example: "--save-plan plan.json",
    program: "needed",
    flags: [...WHERE, ...PLANNING, "policy", "fromPulumi", "ttl", "savePlan", "timeout", ...SHOWING],
    options: () => [
      new Option("--format <format>", "markdown makes a pull-request comment, and html a web page")
        .choices(["markdown", "html"])
        .conflicts("json"),
      new Option("--rehearse", "really run up, in a private copy of the cluster").conflicts("savePlan"),
      new Option("--kube-version <release>", "the release to rehearse on, such as 1.35"),
    ],
    async run(invocation, _, flags) {
      if (flags.format === "html" && process.stdout.isTTY)
        throw new KeelsonError("--format html prints a web page. Send it to a file, as in > plan.html, or run ui.");
      if (flags.rehearse) return (await import("./rehearse")).rehearse(invocation, flags);
      if (flags.kubeVersion)
        throw new KeelsonError("--kube-version needs --rehearse. A plain preview asks the cluster itself.");
      return engine.preview(invocation);
    },
    print(result, run) {
      const { flags, display } = run;
      if (flags.format === "html") return import("../render/html").then(({ renderHtml }) => renderHtml(result, run));
      if (flags.format) return renderMarkdown(result, display.context, display.layout.full, display.pending);
      return renderRehearsal(result, display.layout);
    },
  },
  {
    name: "up",
    description: "deploy the program, and wait until it is ready",
    example: "--stack staging --atomic",
    program: "needed",
    flags: [
      ...WHERE,
      ...PLANNING,
      "policy",
      "fromPulumi",
      "ttl",
      "plan",
      "atomic",
      "skipPreview",
      ...WRITING,
      ...SHOWING,
    ],
    options: () => [
      new Option("--logs", "show the logs of the Jobs, hooks and new pods that it waits for"),
      new Option("--watch", "deploy again whenever a file is saved").conflicts([
        "json",
        "plan",
        "expectNoChanges",
        "replace",
      ]),
    ],
    run: async (invocation, _, { logs }, context) =>
      engine.up(logs ? { ...invocation, onWait: (await import("./pods")).showLogs(invocation, context) } : invocation),
  },
  {
    name: "destroy",
    description: "delete all the stack's objects, and its state",
    example: "--yes",
    program: "providers",
    flags: [
      ...WHERE,
      "target",
      "exclude",
      "adopt",
      "moved",
      "allowDataLoss",
      "maxDeletes",
      "parallel",
      "yes",
      "message",
      "skipAwait",
      "timeout",
      "lockTimeout",
      ...SHOWING,
    ],
    options: () => [
      new Option("--expired", "each stack of the cluster whose --ttl is up; --name and --stack narrow that"),
    ],
    run: engine.destroy,
  },
  {
    name: "status",
    description: "show each object's health and drift",
    example: "--json",
    program: "providers",
    flags: [...WHERE, "target", "exclude", "verify", "parallel", "timeout", ...SHOWING],
    run: engine.status,
    print: (result, { display }) =>
      result.ok || result.steps.length > 0 ? renderStatus(result, display.layout) : undefined,
  },
  {
    ...OF_PODS,
    name: "logs",
    description: "print the logs of a resource's pods, or of all the stack's",
    operand: { usage: "[target]", most: 1 },
    example: "web --follow",
    flags: [...OF_PODS.flags, "showSecrets"],
    options: () => [
      new Option("-f, --follow", "go on, with new pods too"),
      new Option("--since <duration>", "only what is newer, such as 10m"),
      new Option("--container <name>", "only this container"),
    ],
    run: async (...given) => (await import("./pods")).logs(...given),
  },
  {
    ...OF_PODS,
    name: "port-forward",
    description: "forward a port on loopback to a Service or a workload",
    operand: { usage: "<target> [local[:remote]]", least: 1, most: 2 },
    example: "web 8080",
    run: async (...given) => (await import("./pods")).portForward(...given),
  },
  {
    ...OF_PODS,
    name: "exec",
    description: "run the command after -- in one of a resource's pods",
    operand: { usage: "<target>", least: 1, most: 1 },
    example: "db -- psql",
    options: () => [new Option("--container <name>", "in this container, and not the default one")],
    async run(invocation, operands, flags, context) {
      if (context.remoteCommand.length === 0)
        throw new KeelsonError("exec needs a command after --, as in: exec web -- sh");
      return (await import("./pods")).exec(invocation, operands, flags, context);
    },
  },
  {
    name: "output",
    description: "print the outputs of the last up, or just one",
    operand: { usage: "[name]", most: 1 },
    example: "ip",
    program: "name",
    flags: [...WHERE, "showSecrets", "json", "verbose"],
    aside: true,
    async run(invocation, [name]) {
      const result = await engine.outputs(invocation);
      if (name === undefined || !result.ok) return result;
      oneOutput(result, name);
      return { ...result, outputs: { [name]: result.outputs[name] } };
    },
    print(result, { operands: [name], display }) {
      if (!result.ok) return undefined;
      if (name) return oneOutput(result, name);
      return renderOutputs(result.outputs, display.layout, "").join("\n") || undefined;
    },
  },
  {
    name: "revisions",
    description: "list the stored revisions",
    example: "--stack staging",
    program: "name",
    flags: [...WHERE, "full", "json", "verbose"],
    run: engine.revisions,
    print: (result, { display }) =>
      result.ok
        ? renderRevisions((result as Awaited<ReturnType<typeof engine.revisions>>).revisions, display.layout)
        : undefined,
  },
  {
    name: "diff",
    description: "show what changed in a revision, by default the latest, or between two",
    operand: { usage: "[revision] [revision]", most: 2 },
    example: "3 5",
    program: "name",
    flags: [...WHERE, ...SHOWING],
    run: (invocation, [first, second]) => engine.diff(invocation, revisionNumber(first), revisionNumber(second)),
    print: (result, { display }) => (result.ok ? renderDiff(result as engine.DiffResult, display.layout) : undefined),
  },
  {
    name: "rollback",
    description: "return to a stored revision; by default, the one before",
    operand: { usage: "[revision]", most: 1 },
    example: "3",
    program: "providers",
    flags: [...WHERE, ...PLANNING, ...WRITING, ...SHOWING],
    run: (invocation, [revision]) => engine.rollback(invocation, revisionNumber(revision)),
  },
  {
    name: "forget",
    description: "drop objects from the stack without deleting them",
    operand: { usage: "<target...>", least: 1, most: Infinity },
    example: "PersistentVolumeClaim/shop/data",
    program: "providers",
    flags: [...WHERE, "yes", "moved", "lockTimeout", "json", "verbose"],
    options: () => [new Option("--to-helm", "hand a chart, named as Chart/NAME, to Helm as a release")],
    run: (invocation, targets, { toHelm }) => engine.forget(invocation, targets, { toHelm }),
    print: ({ ok, steps }, { flags }) => describeForgotten(ok || !flags.toHelm ? steps : [], flags),
  },
];

/** Adds the commands that act on a stack. A new one is a new row above. */
export function registerStackCommands(program: Command, context: Context): void {
  const file = context.script ? [] : ["[file]"];
  for (const spec of COMMANDS) {
    const usage = [...(spec.operand ? [spec.operand.usage] : []), ...file].join(" ");
    const example = [context.invocation, spec.name, ...(context.script ? [] : ["stack.ts"]), spec.example].join(" ");
    const command = program
      .command(spec.name)
      .summary(spec.description)
      .description(spec.description)
      .usage(`${usage} [options]`.trim())
      .allowExcessArguments();
    for (const option of spec.options?.() ?? []) command.addOption(option);
    addFlags(command, context.terminal, spec.flags)
      .addHelpText("after", `\nExample:\n  ${example}`)
      .action(() => runStackCommand(spec, context, command.args, command.opts()));
  }
}
