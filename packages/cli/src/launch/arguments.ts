import { parseArgs } from "node:util";

/** The flags that take no value. Kept apart from their definitions, which are too heavy to load with every program. */
const SWITCHES = [
  ...["-h", "--help", "-V", "-y", "--yes", "--json", "--verbose", "--full", "--show-secrets"],
  ...["--sandbox", "--adopt", "--force-conflicts", "--allow-data-loss", "--atomic", "--watch"],
  ...["--expect-no-changes", "--verify", "--skip-preview", "--skip-await", "--to-helm", "--update"],
  ...[
    "--expired",
    "--omit-secrets",
    "--secret",
    "--plaintext",
    "--shared",
    "--path",
    "--remove-additions",
    "--rehearse",
    "--logs",
    "--no-open",
    "--follow",
    "-f",
  ],
  ...[
    "--recursive",
    "--plain-http",
    "--from-cluster",
    "--no-install",
    "--moved",
    "--omit-callbacks",
    "--omit-unsupported",
  ],
];

const takesNext = (arg: string): boolean => /^(--[^=]+|-\w)$/.test(arg) && !SWITCHES.includes(arg);

/** The name of a program's file. */
export const SCRIPT = /\.([cm]?[jt]s|tsx)$/;

const WITH_SUBCOMMANDS = ["sandbox", "import", "config"];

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
  return [...command, ...(WITH_SUBCOMMANDS.includes(command[0] ?? "") ? commandFirst(rest) : rest)];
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

/** The commands that act on a program or its stack. */
export const PROGRAM_COMMANDS = [
  "preview",
  "up",
  "destroy",
  "status",
  "logs",
  "port-forward",
  "exec",
  "output",
  "revisions",
  "diff",
  "config",
  "rollback",
  "forget",
  "render",
  "check",
  "graph",
  "lock",
  "ui",
];

/** The format of the document that a plan is asked for in, if it is. */
export const planFormat = (args: readonly string[]): string | undefined =>
  ["markdown", "html"].find((format) =>
    args.some((arg, index) => arg === `--format=${format}` || (arg === "--format" && args[index + 1] === format)),
  );
