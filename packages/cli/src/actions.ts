import type { Command } from "commander";
import type { CommandName } from "../../runner/src/commands";
import type { Flags } from "../../runner/src/flags";
import type { Context } from "./context";

/** Carries out one command. The table of commands decides which flags and operands it gets. */
type Action = (context: Context, operands: string[], flags: never, command: Command) => Promise<void>;

const onStack: Action = async (context, operands, flags, command) =>
  (await import("./commands/stack-run")).runStackCommand(command.name() as CommandName, context, operands, flags);

/** An action that takes all the repository's programs if `--all` or `--affected` says so. */
const orAll =
  (single: Action): Action =>
  async (context, operands, flags, command) => {
    const { all, affected } = flags as Flags;
    if (!all && affected === undefined) return single(context, operands, flags, command);
    return (await import("./commands/repository/run")).runAll(command.name() as "up", context, operands, flags);
  };

const onSandbox: Action = async (context, _, flags, command) =>
  (await import("./commands/sandbox")).sandbox(command.name(), flags, context.terminal);

/** Each command's code is loaded only when that command runs. */
export const ACTIONS: Record<Exclude<CommandName, "config" | "sandbox" | "import" | "controller">, Action> = {
  ...{ preview: orAll(onStack), up: orAll(onStack), destroy: orAll(onStack), status: orAll(onStack) },
  ...{ rollback: onStack, forget: onStack, suspend: onStack, resume: onStack, hold: onStack, unhold: onStack },
  ...{ logs: onStack, "port-forward": onStack, exec: onStack, output: onStack, revisions: onStack, diff: onStack },
  promote: async (context, operands, flags) =>
    (await import("./commands/repository/run")).runPromote(context, operands, flags),
  move: async (context, targets, { from, to, ...flags }: Flags & { from: string; to: string }) =>
    (await import("./commands/repository/transfer")).transfer(context, { from, to }, { targets }, flags),
  rename: async (context, [from = "", to = ""], flags) =>
    (await import("./commands/repository/transfer")).transfer(context, { from, to }, "rename", flags),
  render: orAll(async (context, operands, flags) =>
    (await import("./commands/render")).render(context, operands, flags),
  ),
  check: orAll(async (context, operands, flags) => (await import("./commands/check")).check(context, operands, flags)),
  graph: orAll(async (context, operands, flags) => (await import("./commands/graph")).graph(context, operands, flags)),
  lock: async (context, operands, flags) => (await import("./commands/lock")).lock(context, operands, flags),
  ui: async (context, operands, flags) => (await import("./commands/ui/serve")).runUi(context, operands, flags),
  "config set": async (context, [key, value], flags) =>
    (await import("./commands/config/change")).set(context, key!, value, flags),
  "config get": async (context, [key], flags) => (await import("./commands/config/show")).get(context, key!, flags),
  "config list": async (context, _, flags) => (await import("./commands/config/show")).list(context, flags),
  "config unset": async (context, [key], flags) =>
    (await import("./commands/config/change")).unset(context, key!, flags),
  "config keygen": async (context, _, flags) => (await import("./commands/config/keys")).keygen(context, flags),
  "config rekey": async (context, _, flags) => (await import("./commands/config/keys")).rekey(context, flags),
  completion: async (_, shell, __, command) => (await import("./commands/complete")).complete(command.parent!, shell),
  init: async ({ terminal }, [folder = "."], flags) => (await import("./commands/init")).init(folder, flags, terminal),
  ...{ "sandbox start": onSandbox, "sandbox stop": onSandbox, "sandbox status": onSandbox },
  "controller install": async (context, _, flags) => (await import("./commands/controller")).install(context, flags),
  "controller uninstall": async (context, _, flags) =>
    (await import("./commands/controller")).uninstall(context, flags),
  "controller render": async (context, _, flags) => (await import("./commands/controller")).render(context, flags),
  "controller run": async (context, _, flags) => (await import("./commands/controller")).run(context, flags),
  stacks: async (context, _, flags: Flags) =>
    flags.all
      ? (await import("./commands/repository/overview")).printOverview(context, flags)
      : (await import("./commands/stacks")).printStacks(context, flags),
  explain: async ({ terminal }, [kind], flags) => (await import("./commands/explain")).explain(kind!, flags, terminal),
  history: async ({ terminal }, [kind], flags) => (await import("./commands/history")).history(kind, flags, terminal),
  "import crd": async ({ terminal }, sources, flags) =>
    (await import("./commands/import-crds")).importCrds(sources, flags, terminal),
  "import yaml": async ({ terminal }, sources, flags) =>
    (await import("./commands/import-objects")).importYaml(sources, flags, terminal),
  "import cluster": async ({ terminal }, _, flags) =>
    (await import("./commands/import-objects")).importCluster(flags, terminal),
  "import helm": async ({ terminal }, [release], flags) =>
    (await import("./commands/import-helm")).importHelm(release, flags, terminal),
  "import chart": async ({ terminal }, [chart], flags) =>
    (await import("./commands/import-chart")).importChart(chart!, flags, terminal),
};
