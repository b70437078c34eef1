import { type Address, type Cluster } from "@keelson/cluster";
import { type Path, formatPath, getPath, isRecord, sameData } from "@keelson/core";
import { CustomResource, type Result, Stack } from "keelson";
import type { Case, State } from "./cases";

/** What the server or a controller assigns, and what Keelson and Helm mark their objects with. */
const ASSIGNED = [
  /^(status|metadata\.(?!labels|annotations))/,
  /^metadata\.\w+.*(keelson\/|helm\.sh\/|managed-by|\.kubernetes\.io\/|deprecated\.daemonset)/,
  /controller-uid/,
  // An aggregated role gets its rules from a controller.
  /^rules/,
  /^spec\.(nodeName|finalizers|priority)/,

  // Where a claim's first contents came from is no reason to replace it.
  /^spec\.(volumeName|dataSource)/,
  /^spec\.(clusterIPs?|healthCheckNodePort|ports\[\d+\]\.nodePort)/,
];

/** The leaves in which two objects differ. A value that the manifest declares counts as assigned by nobody. */
export function differences(actual: any, expected: any, manifest: any = {}, path: Path = []): string[] {
  const text = formatPath(path);
  if (sameData(actual, expected)) return [];
  // A StatefulSet without `rollingUpdate` behaves the same.
  if (expected === undefined && sameData(actual, { partition: 0 })) return [];
  if (typeof actual === "string" && actual.startsWith("kube-api-access-")) return [];
  if (
    ASSIGNED.some((pattern) => pattern.test(text)) &&
    (getPath(manifest, path) === undefined || /^(status|metadata\.\w+)$/.test(text))
  )
    return [];
  // The server decides the order of a set that two managers share.
  if ([actual, expected].every((list) => Array.isArray(list) && list.includes("operator")) && path.at(-1) === "set")
    return sameData(actual.toSorted(), expected.toSorted()) ? [] : [`${text} is ${actual}`];
  const isMap = (value) => isRecord(value) || (value === undefined && path[0] === "metadata");
  const steps =
    Array.isArray(actual) && Array.isArray(expected) && actual.length === expected.length
      ? [...actual.keys()]
      : isMap(actual) && isMap(expected)
        ? Object.keys({ ...actual, ...expected })
        : undefined;
  return (
    steps?.flatMap((step) => differences(actual?.[step], expected?.[step], manifest, [...path, step])) ?? [
      `${text} is ${JSON.stringify(actual)}, not ${JSON.stringify(expected)}`,
    ]
  );
}

/** A case on its way through its states. */
export interface Subject extends Case {
  name: string;
  /** What the program declares now. */
  state?: State;
  options?: object;
  /** What the live object must be, if that is not a fresh creation of the manifest. */
  expected?: (fresh: any) => any;
  /** Set once it has had a finding. It then stays as it is. */
  isOut?: boolean;
}

export interface Findings {
  faults: string[];
  /** How the changes were made: `update`, `replace`, `refused`, and so on. */
  outcomes: Record<string, number>;
}

/** Takes objects of one kind through their states in one stack, and notes each fault. */
export class Journey {
  constructor(
    readonly cluster: Cluster,
    readonly collection: Address,
    readonly subjects: Subject[],
    readonly settings: { name: string; namespace: string; kubeconfig: string },
    private readonly findings: Findings,
  ) {}

  stack(name = this.settings.name) {
    const program = () => {
      for (const { name, state, options } of this.subjects)
        if (state) new CustomResource(name, state.manifest, options);
    };
    return new Stack({ ...this.settings, name, stateNamespace: this.settings.namespace, program });
  }

  get active() {
    return this.subjects.filter(({ isOut }) => !isOut);
  }

  private fault(subject: Subject, step: string, text: string) {
    if (!subject.isOut)
      this.findings.faults.push(`${this.collection.resource.kind} ${formatPath(subject.path)}, ${step}: ${text}`);
    subject.isOut = true;
  }

  private count(outcome: string) {
    this.findings.outcomes[outcome] = (this.findings.outcomes[outcome] ?? 0) + 1;
  }

  async lives(): Promise<Map<string, any>> {
    return new Map((await this.cluster.list(this.collection)).map((one) => [one.metadata.name, one]));
  }

  private readonly target = ({ name }: Subject) => `${this.collection.resource.kind}/${name}`;

  /** Whether the server would take the new state in place of the live object. */
  private async couldBeUpdated({ name, state }: Subject, live: any): Promise<boolean> {
    // A CRD's names can change until it is established.
    if (
      live.kind === "CustomResourceDefinition" &&
      !live.status.conditions?.some(({ type, status }) => type === "Established" && status === "True")
    )
      return false;
    const body = { ...state!.manifest, metadata: { ...live.metadata, ...state!.manifest.metadata } };
    const result = await this.cluster.put({ ...this.collection, name }, body, { dryRun: true }).catch(() => undefined);
    return result !== undefined && differences(result, state!.fresh, state!.manifest).length === 0;
  }

  /** Runs a command, and follows the remedy of each refusal, until it succeeds. */
  private async follow(step: string, command: (options: object) => Promise<Result>): Promise<Result | undefined> {
    const remedies = { replace: [] as string[], allowDataLoss: false };
    for (let attempt = 0; attempt < 6; attempt++) {
      const exclude = this.subjects.filter(({ isOut, state }) => isOut && state).map(this.target);
      if (this.active.length === 0) return undefined;
      const replace = remedies.replace.filter((target) => !exclude.includes(target));
      const result = await command({ ...remedies, replace, ...(exclude.length > 0 && { exclude }), skipAwait: true });
      if (result.ok) return result;
      const hasWritten = result.steps.some(({ outcome }) => outcome === "done" || outcome === "failed");
      const { allowDataLoss } = remedies;
      for (const { severity, resource, message, hint = "" } of result.diagnostics) {
        if (severity !== "error") continue;
        const subject = this.subjects.find(({ name }) => resource?.endsWith(`::${name}`));
        if (!subject) throw new Error(`${step}: ${message} ${hint}`);
        const text = `${message} ${hint}`;
        const all = result.diagnostics
          .filter((one) => one.resource === resource)
          .map((one) => `${one.message} ${one.hint}`)
          .join(" ");
        const [target, losesData] = [
          /\breplace (\w+\/\S*\w)/.test(all) && this.target(subject),
          all.includes("--allow-data-loss"),
        ];
        const isNew = (target && !replace.includes(target)) || (losesData && !allowDataLoss);
        const isNamed =
          all.includes("spec.spec ") ||
          subject.path.some((one) => typeof one === "string" && one !== "spec" && all.includes(one));
        if (hasWritten) this.fault(subject, step, `it failed half way: ${text}`);
        else if (!isNew) this.fault(subject, step, `it is refused without a remedy that works: ${text}`);
        else if (!isNamed && !losesData) this.fault(subject, step, `the refusal doesn't name the field: ${text}`);
        else if (target && !remedies.replace.includes(target)) {
          remedies.replace.push(target);
          this.count("refused");
        }
        remedies.allowDataLoss ||= losesData;
      }
    }
    throw new Error(`${step}: the remedies lead nowhere.`);
  }

  /** Takes each object that has such a state there, by default with `up`, and checks the outcome. */
  async go(
    step: string,
    next: (subject: Subject) => State | undefined,
    command = (options: object) => this.stack().up(options),
  ): Promise<void> {
    const moving = this.active.filter((subject) => next(subject));
    if (moving.length === 0) return;
    const before = await this.lives();
    for (const subject of moving) subject.state = next(subject);
    // Asked first, since a replacement leaves no old object to ask about.
    const inPlace = await Promise.all(
      moving.map((one) => before.has(one.name) && this.couldBeUpdated(one, before.get(one.name))),
    );
    const result = await this.follow(step, command);
    if (!result) return;
    const after = await this.lives();
    for (const [index, subject] of moving.entries()) {
      const { name, state, expected = (fresh) => fresh } = subject;
      const op = result.steps.find((one) => one.name === name)?.op ?? "same";
      if (!subject.isOut) this.count(op);
      if (op === "replace" && inPlace[index]) this.fault(subject, step, "it was replaced, where an update would do");
      const wrong = differences(after.get(name), expected(state!.fresh), state!.manifest);
      if (wrong.length > 0) this.fault(subject, step, wrong.slice(0, 3).join("; "));
    }
    for (const verify of [false, true]) {
      const plan = await this.follow(`${step}, the next plan`, (options) =>
        this.stack().preview({ ...options, verify }),
      );
      for (const { op, name, changes } of plan?.steps ?? [])
        if (op !== "same")
          this.fault(
            this.subjects.find((one) => one.name === name)!,
            step,
            `the next plan has ${op} ${JSON.stringify(changes)}`,
          );
    }
  }
}
