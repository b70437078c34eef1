import type { Footprint, PendingEvent } from "@keelson/engine";
import { type StackFile, isDeployedTo, readStackFile } from "@keelson/program";
import { type LoadFacts, type MemberResult, expandStacks } from "@keelson/runner";
import type { Program } from "./programs";

/** One stack of one program, with what a command has found out about it so far. */
export class ProgramStack {
  /** Config for this stack alone, as `key=value`. */
  config: string[] = [];
  facts: LoadFacts | undefined;
  /** The result of its latest run. */
  result: MemberResult | undefined;
  /** What its latest plan means for other stacks. */
  footprint: Footprint | undefined;
  /** What the events of its latest run have told. */
  details: {
    context?: string;
    stateNamespace?: string;
    pending?: readonly PendingEvent[];
    locations?: Record<string, string>;
  } = {};

  constructor(
    readonly program: Program,
    readonly stack: string,
    readonly settings: StackFile,
  ) {}

  /** Until the program has run, its path stands for its name. */
  get name(): string {
    return this.facts?.name ?? this.program.name ?? this.program.path;
  }

  /** `shop/prod`. */
  get title(): string {
    return `${this.name}/${this.stack}`;
  }

  /** Whether its program awaits an output that is not known yet, so that nothing of it can be planned. */
  get isPending(): boolean {
    return this.facts?.isPending ?? false;
  }

  /** Whether its latest plan changes anything, or may. */
  get hasChanges(): boolean {
    const { steps = [], pending = [], outputChanges = [] } = this.result ?? {};
    return steps.some(({ op }) => op !== "same") || pending.length + outputChanges.length > 0;
  }
}

/** The stacks that names or patterns mean for each program, but for those that it is not deployed to. */
export function selectStacks(programs: readonly Program[], names: readonly string[]): ProgramStack[] {
  return programs.flatMap((program) =>
    [...new Set(expandStacks(names, program.file))]
      .map((stack) => new ProgramStack(program, stack, readStackFile(stack, program.file)))
      .filter(({ stack, settings }) => isDeployedTo(stack, settings)),
  );
}
