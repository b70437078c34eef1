import { parseArgs } from "node:util";
import { COMMANDS, flagsOf, isGroup } from "../../../runner/src/commands";

/** The flags that take no value. */
const SWITCHES = new Set(
  Object.values(COMMANDS)
    .flatMap(flagsOf)
    .flatMap(({ usage }) => (usage.includes("<") ? [] : usage.split(", ")))
    .concat("-h", "--help", "-V"),
);

const takesNext = (arg: string): boolean => /^(--[^=]+|-\w)$/.test(arg) && !SWITCHES.has(arg);

/** The name of a program's file. */
export const SCRIPT = /\.([cm]?[jt]s|tsx)$/;

/** Other tools' ways to ask for JSON. */
const JSON_FLAG = /^(--format|--output|-o)=?json$/;

/** What follows `--` is for a container, after `exec`, and none of Keelson's business. */
export function remoteCommandIn(typed: readonly string[]): string[] | undefined {
  const end = typed.indexOf("--");
  return end >= 0 && commandFirst(typed.slice(0, end))[0] === "exec" ? typed.slice(end + 1) : undefined;
}

/** The command line in the one spelling that the commands know. */
export function normalized(typed: readonly string[]): string[] {
  const args: string[] = [];
  for (const arg of remoteCommandIn(typed) ? typed.slice(0, typed.indexOf("--")) : typed) {
    const isValue = arg === "json" && JSON_FLAG.test(`${args.at(-1)}=json`);
    if (isValue) args.pop();
    args.push(isValue || JSON_FLAG.test(arg) ? "--json" : arg);
  }
  return commandFirst(args);
}

/** Moves the command ahead of the flags and the file that were typed before it: `--stack qa up` is `up --stack qa`. */
function commandFirst(args: readonly string[]): string[] {
  let start = 0;
  for (let arg; (arg = args[start]) !== undefined && (arg.startsWith("-") || SCRIPT.test(arg));) {
    start += takesNext(arg) ? 2 : 1;
  }
  const [command, rest] = [args.slice(start, start + 1), args.toSpliced(start, 1)];
  return [...command, ...(isGroup(command[0] ?? "") ? commandFirst(rest) : rest)];
}

/** The flags that are needed before the command line has been parsed in full, or when it can't be. */
export function earlyFlags(args: readonly string[]): { stack: string; config: string[] } {
  // The value of another flag must not be taken for one of these, as that of `-nshop` would for `-s hop`.
  const others = args.filter((arg) => arg.startsWith("--") && takesNext(arg)).map((arg) => arg.slice(2));
  const options = {
    ...Object.fromEntries(others.map((name) => [name, { type: "string" } as const])),
    namespace: { type: "string", short: "n" },
    message: { type: "string", short: "m" },
    stack: { type: "string", short: "s" },
    config: { type: "string", short: "c", multiple: true },
  } as const;
  const { stack, config = [] } = parseArgs({ args: [...args], options, strict: false }).values;
  return { stack: typeof stack === "string" ? stack : "default", config: config.map(String) };
}

/** The format of the document that a plan is asked for in, if it is. */
export const planFormat = (args: readonly string[]): string | undefined =>
  ["markdown", "html"].find((format) =>
    args.some((arg, index) => arg === `--format=${format}` || (arg === "--format" && args[index + 1] === format)),
  );
