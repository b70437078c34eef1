import { type Command, InvalidArgumentError, Option } from "commander";
import { keepMasking } from "./launch/masking";
import type { Terminal } from "./terminal";

export interface ProgramFlags {
  name?: string;
  stack?: string;
  config?: string[];
  namespace?: string;
  programTimeout?: string;
  json?: boolean;
  showSecrets?: boolean;
  omitSecrets?: boolean;
  policy?: string[];
}

export interface ClusterFlags {
  kubeconfig?: string;
  context?: string;
  sandbox?: boolean;
  stateNamespace?: string;
  verbose?: boolean;
}

export interface StackFlags extends ProgramFlags, ClusterFlags {
  yes?: boolean;
  full?: boolean;
  format?: string;
  watch?: boolean;
  expectNoChanges?: boolean;
  verify?: boolean;
  skipPreview?: boolean;
  skipAwait?: boolean;
  timeout?: string;
  patience?: string;
  lockTimeout?: string;
  parallel?: number;
  target?: string[];
  exclude?: string[];
  logs?: boolean;
  follow?: boolean;
  since?: string;
  container?: string;
  replace?: string[];
  adopt?: boolean;
  moved?: boolean;
  forceConflicts?: boolean;
  allowDataLoss?: boolean;
  maxDeletes?: number;
  atomic?: boolean;
  savePlan?: string;
  plan?: string;
  toHelm?: boolean;
  fromPulumi?: string;
  message?: string;
  ttl?: string;
  expired?: boolean;
  removeAdditions?: boolean;
  rehearse?: boolean;
  kubeVersion?: string;
}

const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];

function count(text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number above 0.");
}

function limit(text: string): number {
  if (/^\d+$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number, 0 or more.");
}

export const FLAGS = {
  stack: ["-s, --stack <name>", 'the environment (default: "default")'],
  config: ["-c, --config <key=value>", "set a config value; repeatable", repeated],
  name: ["--name <name>", "the stack's name, for a program that has none, or in place of the program"],
  kubeconfig: ["--kubeconfig <file>", "the kubeconfig to use"],
  context: ["--context <name>", "the kubeconfig context to use"],
  sandbox: ["--sandbox", "use the local sandbox, starting it if need be"],
  namespace: ["-n, --namespace <name>", "for objects that name no namespace"],
  stateNamespace: ["--state-namespace <name>", "where the stack's state is kept"],
  yes: ["-y, --yes", "don't ask, even before deleting"],
  target: [
    "--target <target>",
    "only this: web, deploy/web, 'Deployment/*', a component or a URN; repeatable",
    repeated,
  ],
  exclude: ["--exclude <target>", "all but this; repeatable", repeated],
  replace: [
    "--replace <target>",
    "delete and recreate this object, or give it new random values; repeatable",
    repeated,
  ],
  adopt: ["--adopt", "take over objects that exist already"],
  moved: ["--moved", "the program has moved here from another repository or folder"],
  fromPulumi: ["--from-pulumi <file>", "take over what this `pulumi stack export` lists, as it is; or none"],
  forceConflicts: ["--force-conflicts", "take over fields that others manage"],
  removeAdditions: ["--remove-additions", "remove the fields that people have added by hand"],
  policy: [
    "--policy <name|file>",
    "enforce a policy pack: baseline, restricted, production, a file or a package; repeatable",
    repeated,
  ],
  allowDataLoss: ["--allow-data-loss", "allow deleting volumes, and others' objects along with a namespace or CRD"],
  maxDeletes: ["--max-deletes <count>", "refuse a plan that deletes or replaces more objects", limit],
  atomic: ["--atomic", "on failure, return to the last good revision"],
  message: ["-m, --message <text>", "why, for the list of revisions"],
  ttl: ["--ttl <duration>", "let a new stack expire after this long, such as 72h; later, extend that, or give none"],
  savePlan: ["--save-plan <file>", "save the plan for up --plan"],
  plan: ["--plan <file>", "do what this saved plan says, or refuse"],
  expectNoChanges: ["--expect-no-changes", "exit with 2, changing nothing, if the plan is not empty"],
  verify: ["--verify", "ask the server even about unchanged objects"],
  skipPreview: ["--skip-preview", "create new objects without a dry run"],
  skipAwait: ["--skip-await", "don't wait for objects to be ready or gone"],
  timeout: ["--timeout <duration>", "how long to wait for one object or promise (default: 10m)"],
  patience: ["--patience <duration>", "how long to bear a failure that may heal (default: 60s)"],
  programTimeout: ["--program-timeout <duration>", "how long to wait for a program that stays busy (default: 10s)"],
  lockTimeout: ["--lock-timeout <duration>", "how long to wait for another run (default: 5m)"],
  parallel: ["--parallel <count>", "the most requests in flight (default: 32)", count],
  full: ["--full", "list every step of a large plan"],
  showSecrets: ["--show-secrets", "show secret values instead of [secret]"],
  json: ["--json", "print one JSON document"],
  verbose: ["--verbose", "log each request, without credentials"],
} satisfies Record<string, [string, string, ((value: string, earlier: never) => unknown)?]>;

export type FlagName = keyof typeof FLAGS;

/**
 * A script may pass one set of flags to several commands. These only permit something, or change how a command goes
 * about its work, so one that has no use for them passes over them with a note. It refuses every other flag that it lacks.
 */
const IGNORABLE: FlagName[] = [
  ...(["config", "policy", "yes", "message", "atomic", "maxDeletes", "verify", "skipPreview", "skipAwait"] as const),
  ...([
    "adopt",
    "moved",
    "forceConflicts",
    "removeAdditions",
    "allowDataLoss",
    "showSecrets",
    "full",
    "verbose",
  ] as const),
  ...(["timeout", "patience", "programTimeout", "lockTimeout", "parallel"] as const),
];

/** These choose nothing for a command that has no cluster. */
const OF_CLUSTER: FlagName[] = ["kubeconfig", "context", "sandbox", "stateNamespace"];

/** Adds the flags that a command uses, and those that it can safely pass over. */
export function addFlags(command: Command, terminal: Terminal, used: readonly FlagName[]): Command {
  // `config set --context prod` would change the default stack.
  const ignorable = command.parent?.name() === "config" ? IGNORABLE : [...IGNORABLE, ...OF_CLUSTER];
  const idle = ignorable.filter((name) => !used.includes(name));
  for (const name of [...used, ...idle]) {
    const [flags, description, parser] = FLAGS[name] as [string, string, never?];
    const option = new Option(flags, description).hideHelp(idle.includes(name));
    command.addOption(parser ? option.argParser(parser) : option);
  }
  return command.hook("preAction", () => {
    for (const option of command.options) {
      const name = option.attributeName() as FlagName;
      if (!idle.includes(name) || command.getOptionValue(name) === undefined) continue;
      terminal.err(`note: ${option.long} has no effect on ${command.name()}.`);
      command.setOptionValue(name, undefined);
      if (name === "showSecrets") keepMasking();
    }
  });
}

/** An unset variable in a script must not mean "the current context" or "every resource". */
export function refuseEmptyValues(command: Command): void {
  // An empty message is what CI passes for a commit without a subject.
  for (const option of command.options.filter(({ required, long }) => required && long !== "--message")) {
    const parse = option.parseArg?.bind(option);
    option.argParser((text, earlier: unknown) => {
      if (!text) throw new InvalidArgumentError("It is empty.");
      return parse ? parse(text, earlier) : text;
    });
  }
  command.commands.forEach(refuseEmptyValues);
}
