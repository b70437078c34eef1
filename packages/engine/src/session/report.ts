import { types } from "node:util";
import {
  KeelsonError,
  type Path,
  Redactor,
  type SourceLocation,
  UnusableValue,
  errorMessage,
  formatLocation,
  formatPath,
  locationIn,
  mapLeaves,
  maskedErrorMessage,
  withoutControlCodes,
} from "@keelson/core";
import type { DiagnosticCode } from "../model/codes";
import { shallowCopy } from "../model/collections";
import type { Diagnostic } from "../model/diagnostics";
import { type Issue, type OptionNamer, Skipped, type Subject, issueText, issuesIn, nameOptions } from "../model/errors";
import type { PendingEvent, StackEvent, Step, StepEvent } from "../model/events";
import { formatTitle } from "../model/identity";
import type { NodeId } from "../model/nodes";
import { maskStep } from "./shown-steps";

export interface ReportOptions {
  onEvent?: ((event: StackEvent) => void) | undefined;
  showSecrets?: boolean | undefined;
  redactor?: Redactor | undefined;
  nameOption?: OptionNamer | undefined;
}

/** The codes of the errors that other packages throw. */
const CODES: Record<string, DiagnosticCode> = {
  ApiError: "server-refused",
  ConnectionError: "unreachable",
  GatewayError: "gateway",
  KubeconfigError: "kubeconfig",
  SchemaError: "schema",
};

const titleOf = (about: Subject): string => ("title" in about ? about.title : formatTitle(about));

/** Collects a run's diagnostics, and emits its events. Nothing leaves it with a secret or a control code in it. */
export class Report {
  readonly warnings: string[] = [];
  readonly errors: string[] = [];
  /** The diagnostics, by their text. */
  readonly details = new Map<string, Diagnostic>();
  readonly redactor: Redactor;
  readonly showSecrets: boolean;
  /** How often something has failed. Unlike `errors`, it counts an error that has been said before. */
  failures = 0;
  /** Where a node, or one of its fields, is declared. */
  locate: (id: NodeId, path?: Path) => SourceLocation | undefined = () => undefined;
  private unreachable = false;
  /** The steps that have been shown, by id. Listeners keep these very objects, and see each step's outcome on them. */
  private readonly steps = new Map<string, Step>();

  constructor(private readonly options: ReportOptions = {}) {
    this.redactor = options.redactor ?? new Redactor();
    this.showSecrets = options.showSecrets ?? false;
  }

  /** A report that nobody reads, for work that is done only to learn its outcome. */
  muted(redactor = this.redactor): Report {
    return new Report({ ...this.options, onEvent: undefined, redactor });
  }

  get diagnostics(): Diagnostic[] {
    return [...this.details.values()];
  }

  emit(event: StackEvent): void {
    try {
      const shown = event.type === "request" ? { ...event, url: this.shownName(event.url) } : event;
      const result: unknown = this.options.onEvent?.(shown);
      if (types.isPromise(result)) result.catch((error: unknown) => this.listenerThrew(error));
    } catch (error) {
      this.listenerThrew(error);
    }
  }

  /** The steps as the user sees them. Their progress is told on these very copies. */
  showSteps(steps: readonly Step[]): Step[] {
    return steps.map((step) => {
      let named = step;
      for (const field of ["note", "unchecked"] as const)
        if (step[field]) named = { ...named, [field]: nameOptions(step[field], this.options.nameOption) };
      const shown = this.showSecrets ? shallowCopy(named) : maskStep(named, this.redactor);
      this.steps.set(step.id, shown);
      return shown;
    });
  }

  shownStep(id: string): Step | undefined {
    return this.steps.get(id);
  }

  showPending(pending: readonly PendingEvent[]): PendingEvent[] {
    return pending.map((one) => mapLeaves(one, (text) => this.shownName(String(text))) as PendingEvent);
  }

  progress(id: string, event: Omit<StepEvent, "type" | "step">): void {
    const step = this.steps.get(id);
    if (!step) return;
    const { state, message } = event;
    if (state === "done" || state === "failed" || state === "skipped") step.outcome = state;
    this.emit({ type: "step", step, ...event, ...(message && { message: this.worded(message) }) });
  }

  /** Marks steps as never begun. */
  skip(steps: readonly Step[]): void {
    for (const shown of steps.flatMap(({ id }) => this.steps.get(id) ?? [])) shown.outcome ??= "skipped";
  }

  /** Makes text from the cluster or the program fit to show. */
  clean(text: string): string {
    return this.showSecrets ? withoutControlCodes(text) : this.redactor.scrub(withoutControlCodes(text));
  }

  shownName(name: string): string {
    return this.showSecrets ? name : this.redactor.scrubName(name);
  }

  /** `Deployment shop/web (stack.ts:14)`. */
  describe(about: Subject, path?: Path): string {
    const location = this.findLocation(about, path);
    const title = titleOf(about);
    return this.shownName(location ? `${title} (${formatLocation(location)})` : title);
  }

  /** Where a node is declared, as `stack.ts:14`. One from a revision has that on record. */
  location({ id, location: recorded }: { id: NodeId; location?: string | undefined }): string | undefined {
    const found = this.locate(id);
    return found ? this.shownName(formatLocation(found)) : recorded;
  }

  /** Where each of these is declared, as `stack.ts:14`, by its URN. */
  locations(nodes: readonly { id: NodeId; urn: string }[]): Record<string, string> {
    const located = nodes.flatMap((node) => {
      const location = this.location(node);
      return location ? [[this.shownName(node.urn), location]] : [];
    });
    return Object.fromEntries(located);
  }

  say(severity: "debug" | "info", text: string, about?: Subject): void {
    this.emit({ type: "message", severity, message: this.worded(about ? `${this.describe(about)}: ${text}` : text) });
  }

  warn(code: DiagnosticCode, about: Subject | undefined, message: string, hint?: string): void {
    this.add({ severity: "warning", code, about, message, hint });
  }

  error(code: DiagnosticCode, about: Subject | undefined, message: string, hint?: string): void {
    this.add({ severity: "error", code, about, message, hint });
  }

  /**
   * Each is said once.
   * @param isShown whether the plan shows it already, so that it is only listed in the result
   */
  add(issue: Issue, { isShown = false } = {}): void {
    const { severity, code, path } = issue;
    if (severity === "error") this.failures++;
    // A server that is gone is no fault of any one object, and would be reported for each of them.
    if (code === "unreachable" && this.unreachable) return;
    this.unreachable ||= code === "unreachable";
    const about = code === "unreachable" ? undefined : issue.about;
    const text = this.worded(about ? `${this.describe(about, path)}: ${issueText(issue)}` : issueText(issue));
    if (this.details.has(text)) return;
    this.record(text, { ...issue, about });
    if (!isShown) this.emit({ type: "message", severity, message: text });
  }

  fail(error: unknown, about?: Subject): void {
    for (const issue of this.issues(error)) this.add({ about, ...issue });
  }

  /** Words any error. */
  issues(error: unknown): readonly Issue[] {
    if (error instanceof Skipped) return [];
    if (error instanceof UnusableValue)
      return [{ severity: "error", code: "unusable-value", message: error.message, path: error.path }];
    const worded = issuesIn(error);
    if (worded) return worded;
    const { name = "", stack } = (error ?? {}) as Partial<Error>;
    const known = Object.hasOwn(CODES, name) ? CODES[name] : undefined;
    const location = known || KeelsonError.isInstance(error) ? undefined : locationIn(stack);
    const message = this.clean(this.showSecrets ? errorMessage(error) : maskedErrorMessage(error));
    return [
      {
        severity: "error",
        code: known ?? "program",
        message: location ? `${message} (at ${formatLocation(location)})` : message,
      },
    ];
  }

  /** An error's text, to be quoted in another message. */
  explain(error: unknown): string {
    return this.issues(error).map(issueText).join("\n");
  }

  private record(text: string, { severity, code, message, hint, about, path, policy }: Issue): void {
    const location = about && this.findLocation(about, path);
    (severity === "error" ? this.errors : this.warnings).push(text);
    this.details.set(text, {
      severity,
      code,
      message: this.worded(message),
      ...(policy && { policy }),
      ...(about?.urn && { resource: this.shownName(about.urn) }),
      ...(about && { title: this.shownName(titleOf(about)) }),
      ...(path?.length && { path: this.worded(formatPath(path)) }),
      ...(location && { location: { file: formatLocation({ file: location.file }), line: location.line } }),
      ...(hint && { hint: this.worded(hint.trim()) }),
    });
  }

  private findLocation(about: Subject, path: Path | undefined): SourceLocation | undefined {
    return "id" in about && about.id !== undefined ? this.locate(about.id, path) : undefined;
  }

  /** Makes one of Keelson's own sentences fit to show. What it quotes from elsewhere has been through `clean`. */
  private worded(text: string): string {
    const plain = withoutControlCodes(nameOptions(text, this.options.nameOption));
    return this.showSecrets ? plain : this.redactor.scrubMessage(plain);
  }

  /** A listener's fault must not end a run between two writes. Nor is it emitted, which would only cause the next. */
  private listenerThrew(error: unknown): void {
    const message = `The onEvent listener threw: ${this.clean(errorMessage(error))}`;
    if (!this.details.has(message)) this.record(message, { severity: "warning", code: "listener", message });
  }
}
