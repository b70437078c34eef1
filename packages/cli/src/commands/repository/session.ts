import { showLocationsFrom } from "@keelson/core";
import { parseConfigFlags } from "@keelson/program";
import { type Command, type Repository, withCommand } from "@keelson/repository";
import { type Flags, resolvePaths } from "@keelson/runner";
import { confirm, mayAsk } from "../../confirm";
import type { Context } from "../../context";
import { interruption } from "../../interruption";
import { podLogLine } from "../../render/messages";
import type { RepositoryDisplay } from "../../render/repository/display";

export interface Typed {
  name: string;
  repository: Repository;
  flags: Flags;
  display: RepositoryDisplay;
}

/** Runs a command on a repository from its root: shows it, asks for its confirmation, and stops it on Ctrl-C. */
export async function inRepository<T>(
  { terminal }: Context,
  { name, repository, flags: typed, display }: Typed,
  action: (command: Command) => Promise<T>,
): Promise<T> {
  parseConfigFlags(typed.config ?? []);
  const base = process.cwd();
  const flags = resolvePaths(typed, base);
  showLocationsFrom(base);
  process.chdir(repository.root);
  const { signal, stopListening } = interruption(display.onNotice);
  const { onNotice, onPhase, onEvent, onResult, onPlan } = display;
  const listener: Command["listener"] = {
    ...{ signal, onNotice, onPhase, onEvent, onResult, onPlan },
    onPodLog: (line) => display.print(podLogLine(line, terminal.colors)),
    confirm(steps, stack) {
      const ask = (): Promise<boolean> =>
        confirm(name, steps, flags, { signal, isAgreed: false, isLaterStage: stack !== undefined, isOfMany: !stack });
      return stack ? display.askAbout(steps, stack, ask) : ask();
    },
  };
  try {
    return await withCommand({ repository, flags, base, mayAsk: mayAsk(flags) }, listener, action);
  } finally {
    display.stop();
    stopListening();
    process.chdir(base);
  }
}
