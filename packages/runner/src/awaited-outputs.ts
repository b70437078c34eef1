import { type Graph, KeelsonError, type Settings } from "@keelson/core";
import { awaitedOutput } from "@keelson/engine";
import { chooseCluster } from "./cluster";
import { COMMANDS } from "./commands";
import type { RunSettings } from "./settings";

/** What a program has come to await of other stacks while it was loaded. */
export interface AwaitedStacks {
  /** The stacks, each as `name/stack`. */
  sources: Set<string>;
  /** Why the program can't be loaded here and now, even if it has caught the error. */
  obstacle?: { error: KeelsonError; isPending: boolean };
}

const fullName = (reference: string, stack: string): [string, string] => {
  const [name = "", other = stack] = reference.split("/").slice(-2);
  return [name, other];
};

/** The stacks that a program's StackReferences name in plain text, and that are in its own cluster. */
export const namedSources = ({ declarations }: Graph, stack: string): string[] =>
  declarations.flatMap(({ body, props: { name, stateNamespace }, options }) =>
    body.role === "stack-reference" && typeof name === "string" && !stateNamespace && !options.provider
      ? [fullName(name, stack).join("/")]
      : [],
  );

/** Lets a program await another stack's outputs. */
export function outputReader(
  { request: { command, options, among }, stack, stackFile }: RunSettings,
  {
    sharesProcess,
    onNotice,
    awaited,
  }: { sharesProcess?: boolean; onNotice: (text: string) => void; awaited: AwaitedStacks },
): Settings["readStackOutput"] {
  return async (reference, output) => {
    const { stateNamespace = options.stateNamespace ?? stackFile.stateNamespace } = reference;
    const [name, other] = fullName(reference.name, stack);
    const refuse = (message: string, isPending: boolean): never => {
      throw (awaited.obstacle ??= { error: new KeelsonError(message), isPending }).error;
    };
    awaited.sources.add(`${name}/${other}`);
    // The programs of a shared process are all loaded before the first is planned.
    if (sharesProcess && COMMANDS[command].program === "whole")
      refuse(`It awaits an output of ${name}/${other}, and so needs a process of its own.`, false);
    const context = options.sandbox ? undefined : (options.context ?? stackFile.context);
    const cluster = await chooseCluster({ ...options, context }, onNotice);
    const settings = { name, stack: other, stateNamespace, ...cluster };
    const found = await awaitedOutput({ settings, options: {}, upstream: among?.upstream }, reference, output);
    return (
      found ?? refuse(`It awaits ${output} of ${name}/${other}, which is known only once that has been deployed.`, true)
    );
  };
}
