import type { RunOptions } from "../../engine/src/public";

/** One flag, as plain data. */
export interface Flag {
  /** As help shows it: `-s, --stack <name>`. A flag without a `<value>` is a switch. */
  usage: string;
  description: string;
  /** A `list` is repeatable, a `count` is 1 or more, and a `limit` is 0 or more. @default text */
  value?: "list" | "count" | "limit" | "port";
  /** Whether the value names a file, relative to the folder in which the command was typed. */
  isPath?: boolean;
  choices?: readonly string[];
  default?: string;
  required?: boolean;
  conflicts?: readonly string[];
}

/** The flags that the methods of `Stack` take as options. */
export const RUN_FLAGS = {
  target: {
    usage: "--target <target>",
    description: "only this: web, deploy/web, 'Deployment/*', a component or a URN; repeatable",
    value: "list",
  },
  exclude: { usage: "--exclude <target>", description: "all but this; repeatable", value: "list" },
  replace: {
    usage: "--replace <target>",
    description: "delete and recreate this object, or give it new random values; repeatable",
    value: "list",
  },
  adopt: { usage: "--adopt", description: "take over objects that exist already" },
  moved: { usage: "--moved", description: "the program has moved here from another repository or folder" },
  forceConflicts: { usage: "--force-conflicts", description: "take over fields that others manage" },
  removeAdditions: { usage: "--remove-additions", description: "remove the fields that people have added by hand" },
  allowDataLoss: {
    usage: "--allow-data-loss",
    description: "allow deleting volumes, and others' objects along with a namespace or CRD",
  },
  ignoreReaders: {
    usage: "--ignore-readers",
    description: "allow removing outputs and objects that other stacks rely on",
  },
  maxDeletes: {
    usage: "--max-deletes <count>",
    description: "refuse a plan that deletes or replaces more objects",
    value: "limit",
  },
  atomic: { usage: "--atomic", description: "on failure, return to the last good revision" },
  message: { usage: "-m, --message <text>", description: "why, for the list of revisions" },
  ttl: {
    usage: "--ttl <duration>",
    description: "let a new stack expire after this long, such as 72h; later, extend that, or give none",
  },
  expired: {
    usage: "--expired",
    description: "each stack of the cluster whose --ttl is up; --name and --stack narrow that",
  },
  failOn: {
    usage: "--fail-on <conditions>",
    description: "exit with 2 on any of these: drift, stale, expiring",
    value: "list",
  },
  expiringWithin: {
    usage: "--expiring-within <duration>",
    description: "how near its end a certificate is expiring (default: 30d)",
  },
  savePlan: { usage: "--save-plan <file>", description: "save the plan for up --plan", isPath: true },
  plan: { usage: "--plan <file>", description: "do what this saved plan says, or refuse", isPath: true },
  expectNoChanges: {
    usage: "--expect-no-changes",
    description: "exit with 2, changing nothing, if the plan is not empty",
  },
  verify: { usage: "--verify", description: "ask the server even about unchanged objects" },
  skipPreview: { usage: "--skip-preview", description: "create new objects without a dry run" },
  skipAwait: { usage: "--skip-await", description: "don't wait for objects to be ready or gone" },
  timeout: { usage: "--timeout <duration>", description: "how long to wait for one object or promise (default: 10m)" },
  patience: { usage: "--patience <duration>", description: "how long to bear a failure that may heal (default: 60s)" },
  lockTimeout: { usage: "--lock-timeout <duration>", description: "how long to wait for another run (default: 5m)" },
  parallel: { usage: "--parallel <count>", description: "the most requests in flight (default: 32)", value: "count" },
  showSecrets: { usage: "--show-secrets", description: "show secret values instead of [secret]" },
} as const satisfies Record<Exclude<keyof RunOptions, "signal" | "confirm" | "targets"> | "target", Flag>;

/** The flags that the methods of `Stack` take only if its program is a file. */
export const FILE_FLAGS = {
  programTimeout: {
    usage: "--program-timeout <duration>",
    description: "how long to wait for a program that stays busy (default: 10s)",
  },
  fromPulumi: {
    usage: "--from-pulumi <file>",
    description: "take over what this `pulumi stack export` lists, as it is; or none",
    isPath: true,
  },
  skipGate: {
    usage: "--skip-gate <reason>",
    description: "deploy though the stacks before this one haven't, or the commit is older",
  },
} as const satisfies Record<string, Flag>;

/** The flags that mean nothing for several stacks at once. */
const ONE_STACK = ["name", "target", "exclude", "replace", "fromPulumi", "rehearse", "watch", "expired"];

/** The flags that several commands share, or that a run reads. Any other flag is written in its command's row. */
export const FLAGS = {
  ...RUN_FLAGS,
  ...FILE_FLAGS,
  name: {
    usage: "--name <name>",
    description: "the stack's name, for a program that has none, or in place of the program",
  },
  stack: { usage: "-s, --stack <name>", description: 'the environment (default: "default")' },
  config: { usage: "-c, --config <key=value>", description: "set a config value; repeatable", value: "list" },
  kubeconfig: { usage: "--kubeconfig <file>", description: "the kubeconfig to use", isPath: true },
  context: { usage: "--context <name>", description: "the kubeconfig context to use" },
  sandbox: { usage: "--sandbox", description: "use the local sandbox, starting it if need be" },
  namespace: { usage: "-n, --namespace <name>", description: "for objects that name no namespace" },
  stateNamespace: { usage: "--state-namespace <name>", description: "where the stack's state is kept" },
  policy: {
    usage: "--policy <name|file>",
    description: "enforce a policy pack: baseline, restricted, production, a file or a package; repeatable",
    value: "list",
  },
  all: {
    usage: "--all",
    description: "every program that keelson.yaml lists, in the order that they need",
    conflicts: ONE_STACK,
  },
  affected: {
    usage: "--affected <revision>",
    description: "as --all, but only what a change since this Git revision can reach",
    conflicts: ONE_STACK,
  },
  allStacks: {
    usage: "-A, --all-stacks",
    description: "every stack of the cluster, without any program; --name and --stack narrow that",
    conflicts: ["all", "affected", "target", "exclude", "namespace", "config"],
  },
  yes: { usage: "-y, --yes", description: "don't ask, even before deleting" },
  full: { usage: "--full", description: "list every step of a large plan" },
  json: { usage: "--json", description: "print one JSON document" },
  verbose: { usage: "--verbose", description: "log each request, without credentials" },
  format: {
    usage: "--format <format>",
    description: "markdown makes a pull-request comment, and html a web page",
    choices: ["markdown", "html"],
    conflicts: ["json"],
  },
  rehearse: {
    usage: "--rehearse",
    description: "really run up, in a private copy of the cluster",
    conflicts: ["savePlan"],
  },
  kubeVersion: { usage: "--kube-version <version>", description: "the Kubernetes version to assume, such as 1.30" },
  logs: { usage: "--logs", description: "show the logs of the Jobs, hooks and new pods that it waits for" },
  watch: {
    usage: "--watch",
    description: "deploy again whenever a file is saved",
    conflicts: ["json", "plan", "expectNoChanges", "replace"],
  },
  follow: { usage: "-f, --follow", description: "go on, with new pods too" },
  since: { usage: "--since <duration>", description: "only what is newer, such as 10m" },
  container: { usage: "--container <name>", description: "only this container" },
  toHelm: { usage: "--to-helm", description: "hand a chart, named as Chart/NAME, to Helm as a release" },
  out: {
    usage: "--out <folder>",
    description: "write one file for each object, and remove those of an earlier render",
    isPath: true,
  },
  for: { usage: "--for <controller>", description: "add what a GitOps controller needs", choices: ["argocd", "flux"] },
  omitUnsupported: {
    usage: "--omit-unsupported",
    description: "leave out what no manifest can express, such as patches and hooks",
  },
  omitSecrets: { usage: "--omit-secrets", description: "leave Secrets out, and list them" },
  omitCallbacks: {
    usage: "--omit-callbacks",
    description: "leave out what apply() callbacks declare once the cluster gives their values",
  },
} as const satisfies Record<string, Flag>;

export type FlagName = keyof typeof FLAGS;

/** The headings of a long help, each with its flags. A flag that is not here follows those of the first. */
export const FLAG_GROUPS: Record<string, readonly FlagName[]> = {
  "Options:": ["stack", "yes", "config", "sandbox", "message", "watch", "atomic", "logs"],
  "Which cluster and stack:": ["context", "kubeconfig", "namespace", "stateNamespace", "name"],
  "What to include:": ["all", "affected", "allStacks", "expired", "target", "exclude", "replace"],
  "Review and checks:": ["savePlan", "plan", "expectNoChanges", "policy", "maxDeletes", "verify", "rehearse"],
  "Overriding a refusal:": [
    ...(["adopt", "forceConflicts", "removeAdditions", "allowDataLoss"] as const),
    ...(["ignoreReaders", "moved", "skipGate", "fromPulumi"] as const),
  ],
  "Waiting and speed:": [
    "timeout",
    "patience",
    "lockTimeout",
    "programTimeout",
    "skipAwait",
    "skipPreview",
    "parallel",
  ],
  "Output:": ["json", "full", "showSecrets", "verbose"],
};

type FlagValue<F> = F extends { value: "list" }
  ? string[]
  : F extends { value: string }
    ? number
    : F extends { usage: `${string}<${string}` }
      ? string
      : boolean;

/** The values of the flags on one command line. */
export type Flags = { -readonly [Name in FlagName]?: FlagValue<(typeof FLAGS)[Name]> | undefined };
