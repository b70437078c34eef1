import { KeelsonError, type Path } from "@keelson/core";
import type { DiagnosticCode } from "./codes";
import type { Diagnostic } from "./diagnostics";
import type { ObjectName } from "./identity";
import type { RunOptions, StackSettings } from "./settings";

/** What a message is about: a node, an entry, or anything with a title. */
export type Subject = { title: string; urn?: string; id?: number } | (ObjectName & { urn: string });

/** A diagnostic before the report has located its subject, named its options and masked its secrets. */
export interface Issue {
  severity: Diagnostic["severity"];
  code: DiagnosticCode;
  message: string;
  /** With a line break before it, it stands on a line of its own. */
  hint?: string | undefined;
  path?: Path | undefined;
  about?: Subject | undefined;
  policy?: string | undefined;
  /** Set if the issue is reported after the plan, where it stands beside the question. */
  followsPlan?: boolean | undefined;
}

/** A failure that is already worded for the user. */
export class DiagnosticError extends KeelsonError {
  readonly issue: Issue;

  constructor(code: DiagnosticCode, message: string, hint?: string, path?: Path) {
    super(nameOptions(issueText({ message, hint })));
    this.issue = { severity: "error", code, message, hint, path };
  }
}

/** Several faults of one object. */
export class DiagnosticErrors extends KeelsonError {
  constructor(readonly issues: readonly Issue[]) {
    super(nameOptions(issues.map(issueText).join("\n")));
  }
}

/** The issues of an error that is worded for the user. Returns undefined for any other error. */
export function issuesIn(error: unknown): readonly Issue[] | undefined {
  return error instanceof DiagnosticError
    ? [error.issue]
    : error instanceof DiagnosticErrors
      ? error.issues
      : undefined;
}

export function issueText({ message, hint }: Pick<Issue, "message" | "hint">): string {
  return hint ? `${message}${hint.startsWith("\n") ? "" : " "}${hint}` : message;
}

/** Ends work that depends on something whose failure has been reported already. */
export class Skipped extends Error {}

/** How the caller spells one of its options. The engine knows only their names in `RunOptions` and `StackSettings`. */
export type OptionNamer = (option: string) => string;

/** An option's place in a message. */
export function option(name: keyof RunOptions | keyof StackSettings | "fromPulumi" | "skipGate" | "for"): string {
  return `\uE000${name}\uE001`;
}

export function nameOptions(text: string, namer: OptionNamer = (name) => name): string {
  return text.replace(/\uE000(\w+)\uE001/g, (_, name: string) => namer(name));
}
