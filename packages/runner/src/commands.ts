import { FLAGS, type Flag, type FlagName } from "./flags";

/** All that is known about one command, apart from the code that carries it out. */
export interface CommandDescription {
  description: string;
  /** The heading above it in the help. @default "Others:" */
  heading?: string;
  alias?: string;
  /** What other tools call it. Typing one of these is an error that names this command. */
  knownAs?: readonly string[];
  /** The operands of a command that takes no program. */
  arguments?: readonly Pick<Flag, "usage" | "description" | "choices" | "default">[];
  /** The operands beside the program's file. */
  operands?: { usage: string; least?: number; most: number };
  /** The arguments of each example in the help. */
  examples: readonly string[];
  flags?: readonly (FlagName | Flag)[];
  /** The flags that it accepts with a note, and has no use for. Any other flag is an error. */
  passesOver?: readonly FlagName[];
  /** The options that its method of `Stack` takes, though the command line has no such flags. */
  methodOnly?: readonly FlagName[];
  /** What it uses of the program. For less than the whole, it goes by the stack's state, and `--name` is enough. */
  program?: "whole" | "providers" | "name";
  /** Whether it plans the program too, if it is given one. */
  comparesWithProgram?: boolean;
  /** Whether it works without a cluster. */
  offline?: boolean;
  /** Whether it runs the program on stand-ins for the secrets that this user lacks. */
  needsNoSecrets?: boolean;
  /** Whether it refuses a stack that has no settings, when other stacks have some. */
  needsListedStack?: boolean;
  changes?: "objects" | "state" | "containers";
  /** Whether its standard output is always data for another program. */
  printsData?: boolean;
  /** Whether it goes on until it is interrupted, and has nothing to save then. */
  streams?: boolean;
}

/** These flags only permit something, or tune a run. So a script may pass one set of them to several commands. */
export const TUNING: readonly FlagName[] = [
  ...(["config", "policy", "yes", "message", "atomic", "maxDeletes", "verify", "skipPreview", "skipAwait"] as const),
  ...([
    "adopt",
    "moved",
    "forceConflicts",
    "removeAdditions",
    "allowDataLoss",
    "ignoreReaders",
    "showSecrets",
    "full",
  ] as const),
  ...(["verbose", "timeout", "patience", "programTimeout", "lockTimeout", "parallel"] as const),
];

const CLUSTER = ["kubeconfig", "context", "sandbox", "stateNamespace"] as const;
const WHERE = ["name", "stack", "config", "programTimeout", ...CLUSTER, "namespace"] as const;
const SHOWING = ["showSecrets", "full", "json", "verbose"] as const;
const PLANNING = [
  ...(["target", "exclude", "replace", "adopt", "moved", "forceConflicts", "removeAdditions"] as const),
  ...(["allowDataLoss", "ignoreReaders", "maxDeletes", "expectNoChanges", "verify", "parallel"] as const),
];
const MANY = ["all", "affected"] as const;
const WRITING = ["yes", "message", "skipAwait", "timeout", "patience", "lockTimeout"] as const;
const RENDERING = ["name", "stack", "config", "namespace", "programTimeout", "timeout", "kubeVersion"] as const;

/** The flags of `ui` that mean nothing without a program. */
export const OF_PROGRAM = ["name", "config", "namespace", "policy", "programTimeout"] as const;

const ON_STACK = { heading: "On a stack:", passesOver: TUNING } as const;
const ON_PODS = { ...ON_STACK, program: "providers", streams: true } as const;
const OFFLINE = {
  heading: "On a program, without a cluster:",
  program: "whole",
  offline: true,
  passesOver: [...TUNING, ...CLUSTER],
} as const;

const ON_STATE = { ...ON_STACK, program: "name", needsListedStack: true, changes: "state" } as const;
const STATE_FLAGS = [...WHERE, "lockTimeout", "json", "verbose"] as const;
const STARTING = "To start:";
const ACROSS_STACKS = "Across stacks:";
const STACK_NAME = "NAME, NAME/STACK or STATE-NAMESPACE/NAME/STACK";
const REFACTORING = { heading: ACROSS_STACKS, program: "providers", changes: "state", passesOver: TUNING } as const;
const REFACTORING_FLAGS = [
  "stack",
  "config",
  ...CLUSTER,
  "yes",
  "lockTimeout",
  "parallel",
  "full",
  "json",
  "verbose",
] as const;

/** A shared flag, in one command's own words. */
const worded = (name: FlagName, description: string, more?: Partial<Flag>): Flag => ({
  ...FLAGS[name],
  description,
  ...more,
});

const fromCluster = (description: string): Flag[] => [
  { usage: "--from-cluster", description },
  ...(["kubeconfig", "context", "sandbox"] as const).map((name) =>
    worded(name, `${FLAGS[name].description}; implies --from-cluster`),
  ),
];

const SHARED: Flag = {
  usage: "--shared",
  description: "use keelson.yaml, which all stacks share; with --stack, its entry under stacks",
};
const PATH: Flag = { usage: "--path", description: "the key is a path into maps, such as database.host" };
const KEY = { usage: "<key>", description: "" };

const CONTROLLER_NAMESPACE = worded("namespace", "the controller's own namespace (default: keelson-system)");
const INSTALLATION_NAME = worded("stack", 'the name of this installation (default: the shard, else "default")');
const SHARD: Flag = {
  usage: "--shard <name>",
  description: "only the stacks whose reconcile names this shard (default: those that name none)",
};
const WATCH_NAMESPACE: Flag = {
  usage: "--watch-namespace <name>",
  description: "only the stacks whose state is here; repeatable",
  value: "list",
};
const INSTALLATION: Flag[] = [
  ...[CONTROLLER_NAMESPACE, INSTALLATION_NAME, SHARD, WATCH_NAMESPACE],
  {
    usage: "--service-account <name>",
    description: "let it act only as accounts of this name; repeatable",
    value: "list",
  },
  { usage: "--image <image>", description: "any image with Node.js 20.19 or later (default: node:24-alpine)" },
  { usage: "--replicas <count>", description: "how many pods, of which one leads (default: 1)", value: "limit" },
];
const CONTROLLER_RUN = [
  "kubeconfig",
  "context",
  "sandbox",
  "yes",
  "timeout",
  "lockTimeout",
  "full",
  "json",
  "verbose",
] as const;

/** Every command, in the order of the help. A subcommand follows its group, and has the group's name before its own. */
const TABLE = {
  init: {
    heading: STARTING,
    knownAs: ["new", "create"],
    description: "start a project, overwriting nothing",
    arguments: [{ usage: "[folder]", description: "where to put it", default: "." }],
    examples: ["shop"],
    flags: [{ usage: "--no-install", description: "don't install the dependencies" }, "json"],
  },
  sandbox: { heading: STARTING, description: "a local cluster to try things on", examples: ["start"] },
  "sandbox start": {
    description: "start it, unless it is running",
    examples: ["--kube-version 1.30.3"],
    flags: ["json", worded("kubeVersion", "the Kubernetes version, such as 1.30.3")],
  },
  "sandbox stop": { description: "stop it, and delete all that is in it", examples: [""], flags: ["json"] },
  "sandbox status": { description: "say whether it is running, and where", examples: [""], flags: ["json"] },

  preview: {
    ...ON_STACK,
    description: "show what up would change, and change nothing",
    knownAs: ["plan", "dry-run"],
    examples: ["--save-plan plan.json"],
    flags: [
      ...([
        "format",
        "rehearse",
        worded("kubeVersion", "the Kubernetes version to rehearse on, such as 1.35"),
      ] as const),
      ...([
        ...MANY,
        ...WHERE,
        ...PLANNING,
        "policy",
        "fromPulumi",
        "skipGate",
        "ttl",
        "savePlan",
        "timeout",
        ...SHOWING,
      ] as const),
    ],
    methodOnly: ["plan", "atomic"],
    program: "whole",
    needsListedStack: true,
  },
  up: {
    ...ON_STACK,
    description: "deploy the program, and wait until it is ready",
    knownAs: ["apply", "deploy", "install", "upgrade", "update", "sync"],
    examples: ["--stack staging --atomic"],
    flags: [
      ...([
        ...MANY,
        "logs",
        "watch",
        ...WHERE,
        ...PLANNING,
        "policy",
        "fromPulumi",
        "skipGate",
        "ttl",
        "plan",
        "atomic",
      ] as const),
      ...(["skipPreview", ...WRITING, ...SHOWING] as const),
    ],
    program: "whole",
    needsListedStack: true,
    changes: "objects",
  },
  destroy: {
    ...ON_STACK,
    description: "delete all the stack's objects, and its state",
    knownAs: ["down", "delete", "uninstall"],
    examples: ["--yes"],
    flags: [
      ...([
        ...MANY,
        "expired",
        ...WHERE,
        "target",
        "exclude",
        "adopt",
        "moved",
        "allowDataLoss",
        "ignoreReaders",
        "maxDeletes",
      ] as const),
      ...(["parallel", "yes", "message", "skipAwait", "timeout", "lockTimeout", ...SHOWING] as const),
    ],
    program: "providers",
    needsListedStack: true,
    changes: "objects",
  },
  status: {
    ...ON_STACK,
    description: "show each object's health and drift",
    knownAs: ["refresh", "drift", "health"],
    examples: ["--fail-on drift,stale,expiring"],
    flags: [
      ...MANY,
      "allStacks",
      "failOn",
      "expiringWithin",
      ...WHERE,
      "target",
      "exclude",
      "verify",
      "parallel",
      "timeout",
      ...SHOWING,
    ],
    program: "providers",
    comparesWithProgram: true,
  },
  logs: {
    ...ON_PODS,
    description: "print the logs of a resource's pods, or of all the stack's",
    operands: { usage: "[target]", most: 1 },
    examples: ["web --follow"],
    flags: ["follow", "since", "container", ...WHERE, "verbose", "showSecrets"],
  },
  "port-forward": {
    ...ON_PODS,
    description: "forward a port on loopback to a Service or a workload",
    operands: { usage: "<target> [local[:remote]]", least: 1, most: 2 },
    examples: ["web 8080"],
    flags: [...WHERE, "verbose"],
  },
  exec: {
    ...ON_PODS,
    description: "run the command after -- in one of a resource's pods",
    operands: { usage: "<target>", least: 1, most: 1 },
    examples: ["db -- psql"],
    flags: [worded("container", "in this container, and not the default one"), ...WHERE, "verbose"],
    changes: "containers",
  },
  output: {
    ...ON_STACK,
    description: "print the outputs of the last up, or just one",
    knownAs: ["outputs"],
    operands: { usage: "[name]", most: 1 },
    examples: ["ip"],
    flags: [...WHERE, "showSecrets", "json", "verbose"],
    program: "name",
    printsData: true,
  },
  revisions: {
    ...ON_STACK,
    description: "list the stored revisions, and the controller's repairs",
    examples: ["--stack staging"],
    flags: [...WHERE, "full", "json", "verbose"],
    program: "name",
  },
  diff: {
    ...ON_STACK,
    description: "show what changed in a revision, by default the latest, or between two",
    operands: { usage: "[revision] [revision]", most: 2 },
    examples: ["3 5"],
    flags: [...WHERE, ...SHOWING],
    program: "name",
  },
  rollback: {
    ...ON_STACK,
    description: "return to a stored revision; by default, the one before",
    knownAs: ["undo", "revert"],
    operands: { usage: "[revision]", most: 1 },
    examples: ["3"],
    flags: [...WHERE, ...PLANNING, ...WRITING, ...SHOWING],
    program: "providers",
    needsListedStack: true,
    changes: "objects",
  },
  forget: {
    ...ON_STACK,
    description: "drop objects from the stack without deleting them",
    operands: { usage: "<target...>", least: 1, most: Infinity },
    examples: ["PersistentVolumeClaim/shop/data"],
    flags: ["toHelm", ...WHERE, "yes", "moved", "lockTimeout", "json", "verbose"],
    program: "providers",
    needsListedStack: true,
    changes: "state",
  },

  suspend: {
    ...ON_STATE,
    description: "refuse every write to the stack, until it is resumed",
    examples: ['--message "database migration"'],
    flags: [worded("message", "why, for whoever is refused"), ...STATE_FLAGS],
  },
  resume: { ...ON_STATE, description: "end a suspension", examples: ["--stack prod"], flags: STATE_FLAGS },
  hold: {
    ...ON_STATE,
    description: "leave objects as people make them, for a time",
    operands: { usage: "<target...>", least: 1, most: Infinity },
    examples: ['deploy/web --for 24h --message "hot fix"'],
    flags: [
      { usage: "--for <duration>", description: "how long, such as 90m or 3d (default: 24h)" },
      worded("message", "why, for the plan and status"),
      ...STATE_FLAGS,
    ],
  },
  unhold: {
    ...ON_STATE,
    description: "end the hold on some objects early, or on all",
    operands: { usage: "[target...]", most: Infinity },
    examples: ["deploy/web"],
    flags: STATE_FLAGS,
  },
  promote: {
    heading: ACROSS_STACKS,
    description: "deploy what one stack runs to others, wave by wave",
    examples: ["--from staging --to prod-eu --to 'prod-us-*' --soak 10m"],
    flags: [
      { usage: "--from <stack>", description: "the stack whose commit and promote keys are taken", required: true },
      {
        usage: "--to <stack>",
        description: "a stack or a pattern; repeatable, and each is a wave",
        value: "list",
        required: true,
      },
      { usage: "--soak <duration>", description: "how long each wave must stay healthy" },
      worded("all", "every program that keelson.yaml lists", { conflicts: [] }),
      ...([
        "config",
        "programTimeout",
        "kubeconfig",
        "sandbox",
        "stateNamespace",
        "policy",
        "skipGate",
        "atomic",
      ] as const),
      ...(["adopt", "moved", "forceConflicts", "allowDataLoss", "ignoreReaders", "maxDeletes", "parallel"] as const),
      ...(["yes", "message", "timeout", "patience", "lockTimeout", ...SHOWING] as const),
    ],
    program: "whole",
    changes: "objects",
  },
  move: {
    ...REFACTORING,
    description: "move objects, components and charts to another stack, restarting nothing",
    arguments: [{ usage: "[target...]", description: "a name, Kind/[namespace/]name, a component or a URN" }],
    examples: ["Chart/db --from shop --to data --stack prod"],
    flags: [
      { usage: "--from <stack>", description: `the stack that has them: ${STACK_NAME}`, required: true },
      { usage: "--to <stack>", description: "the stack that gets them, which may be new", required: true },
      ...REFACTORING_FLAGS,
    ],
  },
  rename: {
    ...REFACTORING,
    description: "give a stack another name or state namespace, with its history",
    arguments: [
      { usage: "<old>", description: STACK_NAME },
      { usage: "<new>", description: "likewise" },
    ],
    examples: ["shop/prod store/prod", "shop/prod deployments/shop/prod"],
    flags: REFACTORING_FLAGS,
  },

  render: {
    ...OFFLINE,
    description: "print the program's manifests, in apply order",
    knownAs: ["template", "synth", "build"],
    examples: ["--for argocd --omit-secrets --out manifests"],
    flags: [
      ...([...MANY, ...RENDERING, "policy", "showSecrets", "json", "out", "omitSecrets", "omitCallbacks"] as const),
      ...(["for", "omitUnsupported"] as const),
    ],
    needsListedStack: true,
    printsData: true,
  },
  check: {
    ...OFFLINE,
    description: "check a program or YAML against a Kubernetes version",
    knownAs: ["validate", "lint"],
    operands: { usage: "[YAML files, folders, globs or URLs]", most: Infinity },
    examples: ["--kube-version 1.28"],
    flags: [
      ...MANY,
      ...RENDERING,
      "policy",
      "json",
      worded("format", "sarif is for code scanning", { choices: ["sarif"] }),
    ],
    needsNoSecrets: true,
  },
  graph: {
    ...OFFLINE,
    description: "print what depends on what",
    examples: ["--format mermaid"],
    flags: [
      ...MANY,
      ...RENDERING,
      "json",
      worded("format", "how to draw it", { choices: ["tree", "mermaid", "dot"], default: "tree", conflicts: [] }),
    ],
    needsNoSecrets: true,
    printsData: true,
  },
  lock: {
    ...OFFLINE,
    description: "record each remote chart's and file's version and digest in keelson.lock",
    examples: ["--stack prod --update"],
    flags: [
      ...RENDERING,
      "json",
      { usage: "--update", description: "take what the servers have now, in place of what is on record" },
    ],
  },

  ui: {
    description: "look at the repository, stacks, plans and schemas in a browser",
    examples: ["--sandbox"],
    flags: [
      { usage: "--port <number>", description: "the port on loopback (default: any free one)", value: "port" },
      { usage: "--no-open", description: "print the address, and open no browser" },
      worded("all", "the repository that keelson.yaml lists, and no single program", { conflicts: ["name"] }),
      ...([...CLUSTER, "stack", ...OF_PROGRAM] as const),
    ],
    passesOver: TUNING,
    program: "whole",
  },
  config: {
    description: "read and change a stack's config, with its secrets encrypted",
    examples: ["set --secret dbPassword"],
    // A main script must get as far as `run`, even if the config that it requires is not set yet.
    program: "name",
    printsData: true,
  },
  "config set": {
    description: "set a value; without one, read it from standard input or a prompt",
    arguments: [KEY, { usage: "[value]", description: "" }],
    examples: ["dbPassword --secret --stack prod"],
    flags: [
      "stack",
      { usage: "--secret", description: "encrypt it to the file's recipients" },
      { usage: "--plaintext", description: "store it in plain text, though it was a secret" },
      PATH,
      SHARED,
    ],
    passesOver: TUNING,
  },
  "config get": {
    description: "print the value that the program would get",
    arguments: [KEY],
    examples: ["replicas --stack prod"],
    flags: ["stack", "config", "showSecrets", "json", PATH],
    passesOver: TUNING,
  },
  "config list": {
    description: "list the values, and where each comes from",
    alias: "ls",
    examples: ["--stack pr-12"],
    flags: ["stack", "config", "showSecrets", "json"],
    passesOver: TUNING,
  },
  "config unset": {
    description: "remove a value",
    alias: "rm",
    arguments: [KEY],
    examples: ["replicas --stack prod"],
    flags: ["stack", PATH, SHARED],
    passesOver: TUNING,
  },
  "config keygen": {
    description: "make an age key if you have none, and add its public half to the recipients",
    examples: ["--stack prod"],
    flags: ["stack", SHARED],
    passesOver: TUNING,
  },
  "config rekey": {
    description: "encrypt the secrets anew, after the recipients have changed",
    examples: ["--stack prod"],
    flags: ["stack", SHARED],
    passesOver: TUNING,
  },
  completion: {
    description: "print the script that completes commands and flags in a shell",
    arguments: [{ usage: "<shell>", description: "", choices: ["bash", "zsh", "fish"] }],
    examples: ["bash >> ~/.bashrc"],
  },
  controller: {
    description: "keep stacks as they were deployed, between runs",
    examples: ["install", "run --sandbox"],
  },
  "controller install": {
    description: "deploy the controller, or upgrade it to this version",
    examples: ["--service-account deployer", "--shard eu --replicas 2"],
    flags: [...INSTALLATION, ...CONTROLLER_RUN, "adopt", "forceConflicts", "skipAwait", "patience", "message"],
  },
  "controller uninstall": {
    description: "remove the controller, and leave every stack as it is",
    examples: ["--yes"],
    flags: [CONTROLLER_NAMESPACE, INSTALLATION_NAME, SHARD, ...CONTROLLER_RUN],
  },
  "controller render": {
    description: "print the manifests that install would apply",
    examples: ["--image registry.example.com/node:24"],
    flags: [...INSTALLATION, "json"],
  },
  "controller run": {
    description: "run the controller on this machine, until Ctrl-C",
    examples: ["--sandbox"],
    flags: [
      ...([CONTROLLER_NAMESPACE, SHARD, WATCH_NAMESPACE, "kubeconfig", "context", "sandbox"] as const),
      {
        usage: "--port <number>",
        description: "the port of the metrics, on loopback (default: any free one)",
        value: "port",
      },
    ],
  },
  stacks: {
    description: "list the stacks in a cluster, or those of a repository",
    knownAs: ["list", "ls", "stack"],
    examples: ["--context prod", "--all"],
    flags: [
      worded("all", "the repository's programs against their stacks, across clusters", { conflicts: ["context"] }),
      ...CLUSTER,
      "json",
      "verbose",
    ],
    passesOver: TUNING,
  },
  explain: {
    description: "describe a kind or one of its fields, with an example",
    arguments: [
      { usage: "<kind>", description: "such as deploy or apps/v1/Deployment, or a field: deploy.spec.strategy" },
    ],
    examples: ["deploy.spec.strategy --kube-version 1.30"],
    flags: [
      worded("kubeVersion", "the Kubernetes version to describe, such as 1.30 (default: the newest)"),
      { usage: "--recursive", description: "list the whole tree of fields" },
      { usage: "--crd <location>", description: "read CRDs from a file, folder or URL; repeatable", value: "list" },
      ...fromCluster("ask the cluster even for a built-in kind; other kinds are always looked up there"),
      "json",
    ],
  },
  history: {
    description: "show how a kind changed between Kubernetes versions; for a stack's history, see revisions",
    arguments: [
      { usage: "[kind]", description: "such as deploy or apps/v1/Deployment, or a field: pod.spec.containers" },
    ],
    examples: ["PodTemplate --from 1.28 --to 1.32"],
    flags: [
      { usage: "--from <version>", description: "the oldest version to show, such as 1.28" },
      { usage: "--to <version>", description: "the newest version to show" },
      "json",
    ],
  },
  import: {
    description: "turn CRDs and charts into typed classes, or YAML, a namespace and Helm releases into a program",
    examples: ["crd crds/ --out src/crds", "yaml app.yaml > stack.ts"],
  },
  "import crd": {
    description: "write a typed class for each served version of each CRD",
    arguments: [
      {
        usage: "[sources...]",
        description: "files, folders, globs or URLs; with --from-cluster, names or groups of CRDs",
      },
    ],
    examples: ["--from-cluster cert-manager.io --out src/crds"],
    flags: [
      worded("out", "where the classes go", { required: true }),
      "json",
      ...fromCluster("read the CRDs from the cluster"),
    ],
  },
  "import yaml": {
    description: "print a program that declares the same objects",
    arguments: [{ usage: "<sources...>", description: "files, folders, globs or URLs" }],
    examples: ["app.yaml > stack.ts"],
    flags: [worded("name", "the name to give run() (default: that of the first source)"), "json"],
  },
  "import cluster": {
    description: "print a program that declares what is in a namespace",
    examples: ["--namespace shop > stack.ts"],
    flags: [
      worded("namespace", "the namespace to read", { required: true }),
      { usage: "-l, --selector <labels>", description: "only the objects with these labels" },
      worded("name", "the name to give run() (default: the namespace's)"),
      ...(["kubeconfig", "context", "sandbox", "json"] as const),
    ],
  },
  "import helm": {
    description: "print a program that declares Helm's releases, with their values",
    arguments: [{ usage: "[release]", description: "default: all in the namespace" }],
    examples: ["db --namespace data --source https://charts.example.com > stack.ts"],
    flags: [
      worded("namespace", "the releases' namespace (default: the context's)"),
      {
        usage: "--source <[release=]source>",
        description:
          "a repository's URL, oci://… or a path, which Helm doesn't record; repeatable (default: it is asked for)",
        value: "list",
      },
      worded("name", "the name to give run() (default: the release's, else the namespace's)"),
      ...(["kubeconfig", "context", "sandbox", "json"] as const),
    ],
  },
  "import chart": {
    description: "write a class for a Helm chart, with typed values",
    arguments: [{ usage: "<chart>", description: "a folder, an archive, a URL, oci://…, or a name in --repo" }],
    examples: ["postgresql --repo https://charts.example.com --out src/charts"],
    flags: [
      { usage: "--repo <url>", description: "the chart's repository" },
      { usage: "--version <version>", description: "a version or a range (default: the latest)" },
      { usage: "--plain-http", description: "reach an OCI registry without TLS" },
      { usage: "--out <path>", description: "a .ts file, or a folder for one (default: it is printed)" },
      "json",
    ],
  },
} satisfies Record<string, CommandDescription>;

export type CommandName = keyof typeof TABLE;

export const COMMANDS: Record<CommandName, CommandDescription> = TABLE;

/** The description of the command that a user has typed, if there is such a command. */
export const findCommand = (name = ""): CommandDescription | undefined =>
  Object.hasOwn(COMMANDS, name) ? COMMANDS[name as CommandName] : undefined;

/** Whether a command only holds subcommands, as `config` does. */
export const isGroup = (name: string): boolean => Object.keys(COMMANDS).some((other) => other.startsWith(`${name} `));

export const flagsOf = ({ flags = [] }: CommandDescription): Flag[] =>
  flags.map((flag) => (typeof flag === "string" ? FLAGS[flag] : flag));

/** Whether a command goes by the stack's stored state, and not by what the program declares. */
export const goesByState = ({ program }: CommandDescription): boolean => program === "providers" || program === "name";
