import type { Command, Option } from "commander";
import type { Context } from "../src/context";
import { normalized } from "../src/launch/arguments";
import { commandsFor } from "../src/command-line";

const leaves = (command: Command, path: string[] = []): [string, Command][] =>
  command.commands.length === 0
    ? [[path.join(" "), command]]
    : command.commands.flatMap((one) => leaves(one, [...path, one.name()]));

function commandLine(script?: Context["script"]) {
  const notes: string[] = [];
  const terminal = { err: (text: string) => notes.push(text) };
  const program = commandsFor({ terminal, invocation: "keelson", script } as unknown as Context);
  const commands = leaves(program).filter(([name]) => name !== "complete");
  let received: Record<string, unknown> | undefined;
  for (const [, command] of commands)
    command
      .showSuggestionAfterError(false)
      .configureOutput({ writeErr() {} })
      .action(() => void (received = { ...command.opts() }));
  program.configureOutput({ writeOut() {}, writeErr() {} });
  /** What the command's action is given. Returns undefined if the command line is refused. */
  const parse = (typed: string[]) => {
    [received, notes.length] = [undefined, 0];
    try {
      program.parse(normalized(typed), { from: "user" });
    } catch (error) {
      if ((error as { exitCode: number }).exitCode !== 1) throw error;
    }
    return received as Record<string, unknown> | undefined;
  };
  return { commands, parse, notes };
}

const valueFor = (option: Option | undefined): string[] => (option?.required ? [option.argChoices?.[0] ?? "7"] : []);

/** What chooses or limits what a command acts on, or the form of its answer. */
const NARROWING = /^--(name|stack|namespace|target|exclude|replace|plan|save-plan|expect-no-changes|ttl|expired|json)$/;
const OF_CLUSTER = /^--(context|kubeconfig|sandbox|state-namespace)$/;
const OFFLINE = ["render", "check", "graph", "lock"];

describe.each([
  ["keelson", undefined],
  ["a script", { file: "stack.ts", name: "shop" }],
])("under %s", (_, script) => {
  const { commands, parse, notes } = commandLine(script);
  const everyFlag = new Map(commands.flatMap(([, { options }]) => options.map((one) => [one.long!, one] as const)));

  test.each(commands)("%s gets each flag, passes over it with a note, or refuses it", (name, command) => {
    const operands = command.registeredArguments.filter((one) => one.required).map((one) => one.argChoices?.[0] ?? "a");
    const mandatory = command.options.filter((one) => one.mandatory).flatMap((one) => [one.long!, "b"]);
    const words = [...name.split(" "), ...operands, ...mandatory];
    const without = parse(words);
    expect(without).toBeDefined();
    for (const [long, elsewhere] of everyFlag) {
      const own = command.options.find((one) => one.long === long);
      for (const spelling of [long, own?.short ?? long]) {
        const flag = [spelling, ...valueFor(own ?? elsewhere)];
        const received = parse([...words, ...flag]);
        const verdict = !received ? "refused" : notes.length > 0 ? "noted" : "given";
        expect([long, verdict]).toEqual([long, !own ? "refused" : own.hidden ? "noted" : "given"]);
        if (!own) continue;
        if (verdict === "noted") {
          expect(received).toEqual(without);
          expect(long).not.toMatch(NARROWING);
          if (!OFFLINE.includes(name)) expect(long).not.toMatch(OF_CLUSTER);
        } else if (!own.mandatory && !own.defaultValue) expect([long, received]).not.toEqual([long, without]);
        if (!own.mandatory) expect([long, parse([...flag, ...words])]).toEqual([long, received]);
        if (own.required && long !== "--message")
          expect([long, parse([...words, long, ""])]).toEqual([long, undefined]);
      }
    }
  });
});
