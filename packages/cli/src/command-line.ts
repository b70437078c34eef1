import { Argument, Command, InvalidArgumentError, Option } from "commander";
import { version } from "../../../package.json";
import { COMMANDS, type CommandDescription, type CommandName, flagsOf, isGroup } from "../../runner/src/commands";
import { FLAGS, FLAG_GROUPS, type Flag } from "../../runner/src/flags";
import { ACTIONS } from "./actions";
import type { Context } from "./context";
import { keepMasking } from "./launch/masking";

/** The value of a misspelt `--config=key=value` may be a secret. */
export const withoutValues = (text: string): string => text.replace(/(unknown option '[^=\n]*)=.*'/, "$1'");

/** Leads from another tool's name for a command to Keelson's, in place of the guess at a misspelling. */
function withPointer(error: string, invocation: string): string {
  const [refusal, typed = ""] = /^error: unknown command '(.*)'/.exec(error) ?? [];
  const [name, meant] = Object.entries(COMMANDS).find(([, { knownAs }]) => knownAs?.includes(typed)) ?? [];
  return meant ? `${refusal}\nRun \`${invocation} ${name}\` to ${meant.description}.\n` : error;
}

const NUMBERS = {
  count: { least: 1, most: Infinity, remedy: "Give a whole number above 0." },
  limit: { least: 0, most: Infinity, remedy: "Give a whole number, 0 or more." },
  port: { least: 0, most: 65_535, remedy: "Give a number up to 65535." },
};

function toOption({ usage, description, value, choices, conflicts = [], required = false, ...flag }: Flag): Option {
  const option = new Option(usage, description).conflicts([...conflicts]).makeOptionMandatory(required);
  if (flag.default !== undefined) option.default(flag.default);
  if (choices) option.choices(choices);
  if (!option.required) return option;
  const checkChoice = option.parseArg?.bind(option);
  return option.argParser((text, earlier: unknown) => {
    // An unset variable in a script must not mean "the current context" or "every resource". An empty message is what CI
    // passes for a commit without a subject.
    if (!text && option.long !== "--message") throw new InvalidArgumentError("It is empty.");
    if (value === undefined) return checkChoice?.(text, earlier) ?? text;
    if (value === "list") return [...((earlier as string[] | undefined) ?? []), text];
    const { least, most, remedy } = NUMBERS[value];
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(remedy);
  });
}

/** A help with more flags than this has them under headings. */
const FEW_FLAGS = 10;

/** Gives the options of a long help their headings, and puts the common ones first. */
function inGroups(options: Option[]): Option[] {
  if (options.length <= FEW_FLAGS) return options;
  const [common, ...others] = Object.entries(FLAG_GROUPS).map(([heading, names]) =>
    names.flatMap((name) => options.find((one) => one.attributeName() === name)?.helpGroup(heading) ?? []),
  );
  const own = options.filter(({ helpGroupHeading }) => helpGroupHeading === undefined);
  return [...common!, ...own, ...others.flat()];
}

/** Adds the flags that a command uses, and those that it passes over with a note. */
function addFlags(command: Command, description: CommandDescription, { terminal }: Context): void {
  const used = flagsOf(description);
  const idle = (description.passesOver ?? []).filter((name) => !used.some(({ usage }) => usage === FLAGS[name].usage));
  for (const option of inGroups(used.map(toOption))) command.addOption(option);
  for (const name of idle) command.addOption(toOption(FLAGS[name]).hideHelp());
  command.hook("preAction", () => {
    for (const option of command.options.filter(({ hidden }) => hidden)) {
      const name = option.attributeName();
      if (command.getOptionValue(name) === undefined) continue;
      terminal.err(`note: ${option.long} has no effect on ${command.name()}.`);
      command.setOptionValue(name, undefined);
      if (name === "showSecrets") keepMasking();
    }
  });
}

function addCommand(parent: Command, name: CommandName, context: Context): Command {
  const description = COMMANDS[name];
  const { operands, alias, examples } = description;
  const command = parent.command(name.split(" ").at(-1)!).description(description.description);
  if (alias) command.alias(alias);
  for (const { usage, description: text, choices, default: preset } of description.arguments ?? []) {
    const argument = new Argument(usage, text);
    if (preset !== undefined) argument.default(preset);
    command.addArgument(choices ? argument.choices(choices) : argument);
  }
  const takesProgram = description.program !== undefined && !description.arguments && !isGroup(name);
  const takesFile = takesProgram && !context.script;
  // The program's file may stand anywhere among the operands, so the action takes them apart.
  if (takesProgram)
    command
      .allowExcessArguments()
      .usage([operands?.usage, takesFile && "[file]", "[options]"].filter(Boolean).join(" "));
  const lines = examples.map((one) =>
    [context.invocation, name, takesFile && "stack.ts", one].filter(Boolean).join(" "),
  );
  command.addHelpText("after", [`\nExample${lines.length > 1 ? "s" : ""}:`, ...lines].join("\n  "));
  if (isGroup(name)) return command;
  addFlags(command, description, context);
  return command.action(() =>
    ACTIONS[name as keyof typeof ACTIONS](context, command.args, command.opts<never>(), command),
  );
}

/** Builds the parser of the command line from the table of commands. */
export function commandsFor(context: Context): Command {
  const { invocation } = context;
  const program = new Command(invocation)
    .description("Infrastructure as code for Kubernetes.")
    .version(version)
    // A command may have a --version of its own.
    .enablePositionalOptions()
    .showSuggestionAfterError()
    .exitOverride()
    .configureOutput({ outputError: (text, write) => write(withPointer(withoutValues(text), invocation)) })
    .addHelpText("after", `\nExample:\n  ${invocation} preview${context.script ? "" : " stack.ts"} --sandbox`);
  let group = program;
  for (const name of Object.keys(COMMANDS) as CommandName[]) {
    if (name.includes(" ")) addCommand(group, name, context);
    else group = addCommand(program.commandsGroup(COMMANDS[name].heading ?? "Others:"), name, context);
  }
  // The scripts of `completion` call this command.
  program
    .command("complete", { hidden: true })
    .allowExcessArguments()
    .action(async () =>
      (await import("./commands/complete")).complete(program, process.argv.slice(process.argv.indexOf("--"))),
    );
  return program.helpCommand("help [command]", "show a command's flags, with an example");
}
