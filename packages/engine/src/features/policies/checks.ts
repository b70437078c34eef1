import type { KubeObject } from "@keelson/cluster";
import { type Policies, type PolicyFinding, type PolicySubject, containsUnknown } from "@keelson/core";
import { kindFacts } from "@keelson/schema";
import { propertiesAt } from "../../manifests/properties";
import type { ObjectWrite } from "../../model/actions";
import type { Issue, Subject } from "../../model/errors";
import { formatTitle } from "../../model/identity";
import { type Properties, type ResolvedNode, isGroupNode, ownsObject } from "../../model/nodes";
import type { Plan } from "../../model/plan";
import type { PlanContext } from "../../pipeline/plan/context";
import type { Program } from "../../pipeline/resolve/program";
import type { Roles } from "../../pipeline/role";
import { isUpdate } from "../../roles/object/types";
import type { Report } from "../../session/report";
import { toSubject } from "./subject";

const sameObject = (a: PolicySubject["object"], b: PolicySubject["object"]): boolean =>
  a?.kind === b?.kind && a?.name === b?.name && a?.namespace === b?.namespace;

/** Holds a program to the run's policies: all of it when it is planned, and what was unknown then before its write. */
export class PolicyChecks {
  private readonly subjects = new Map<PolicySubject, Subject>();
  private stackWaits = false;

  constructor(
    private readonly policies: Policies,
    private readonly program: Program,
    private readonly report: Report,
    private readonly roles: Roles,
  ) {}

  checkPlan({ actions, pending }: Plan, planning: Pick<PlanContext, "state" | "isDeployed">): Promise<Issue[]> {
    const planned = new Map(actions.map((action) => [action.node.id, action]));
    return this.check(
      async (node) => {
        const action = planned.get(node.id);
        // A patch is judged by what it makes of its object.
        if (!ownsObject(node) && action && isUpdate(action))
          return { value: action.after, secrets: action.desired.secrets };
        if (action?.desired) return action.desired.inputs;
        return planning.isDeployed(node.id) && containsUnknown(node.inputs.value)
          ? this.program.code.inputs(node, (id) => planning.state(id))
          : node.inputs;
      },
      { isWhole: pending.every(({ kind }) => kind !== "node"), isFinal: false },
    );
  }

  /**
   * @param isWhole whether all of the program is known, so that the policies on the whole stack can run
   * @param isFinal whether nothing will become known later
   */
  async check(
    inputsOf: (node: ResolvedNode) => Properties | Promise<Properties>,
    { isWhole, isFinal }: { isWhole: boolean; isFinal: boolean },
  ): Promise<Issue[]> {
    const { policies, program } = this;
    for (const node of program.nodes) if (node.status === "resolved") this.add(node, await inputsOf(node));
    const subjects = [...this.subjects.keys()];
    const whole = isWhole && program.nodes.every(({ status }) => status === "resolved");
    const own = (await Promise.all(subjects.map((subject) => policies.checkResource(subject)))).flat();
    const stack = whole ? await policies.checkStack(subjects) : policies.skipStack();
    this.stackWaits = whole && stack.some(({ code }) => code === "policy-unknown");
    const later = isFinal ? "It runs in up, before the write." : "It runs again before the write.";
    return [...own, ...stack, ...(whole ? policies.checkExemptions(subjects) : [])].map((finding) =>
      this.toIssue(finding.code === "policy-unknown" ? { ...finding, hint: later } : finding),
    );
  }

  /** Finds the mandatory policies that an object breaks, now that its values are real. */
  async beforeWrite({ node, inputs }: ObjectWrite): Promise<Issue[]> {
    const fresh = toSubject(node.urn, inputs, node.identity);
    const earlier = [...this.subjects.keys()].find(
      ({ object, urn }) => sameObject(object, fresh.object) && (urn === node.urn || node.id < 0),
    );
    const subject = { ...fresh, ...earlier, props: fresh.props, isSecret: fresh.isSecret };
    this.subjects.set(subject, (earlier && this.subjects.get(earlier)) ?? node);
    if (earlier) this.subjects.delete(earlier);
    const findings = [
      ...(!ownsObject(node) && !containsUnknown(earlier?.props) ? [] : await this.policies.checkResource(subject)),
      ...(this.stackWaits ? await this.policies.checkStack([...this.subjects.keys()]) : []),
    ];
    const issues = findings.filter(({ code }) => code !== "policy-unknown").map((finding) => this.toIssue(finding));
    for (const issue of issues.filter(({ severity }) => severity === "warning")) this.report.add(issue);
    return issues.filter(({ severity }) => severity === "error");
  }

  private add(node: ResolvedNode, inputs: Properties): void {
    const role = this.roles(node);
    const { urn, identity, options, aliases, needs } = node;
    const urnOf = (id: number | undefined): string | undefined => this.program.node(id)?.urn;
    const { protect, timeout } = options.deletion;
    const { ignoreChanges, deleteBeforeReplace, timeouts } = options;
    const relations = {
      options: { protect, ignoreChanges, deleteBeforeReplace, aliases, timeouts: { ...timeouts, delete: timeout } },
      parent: urnOf(node.parent),
      dependencies: needs.flatMap(({ id }) => urnOf(id) ?? []),
    };
    const isObject = role.arguments === "manifest";
    if (isObject || isGroupNode(node) || role.location === "state")
      this.subjects.set({ ...toSubject(urn, inputs, isObject ? identity : undefined), ...relations }, node);
    for (const path of role.embeddedManifests?.(inputs.value) ?? []) {
      const own = propertiesAt(inputs, path);
      const { apiVersion, kind, metadata } = own.value as Partial<KubeObject>;
      if (typeof apiVersion !== "string" || typeof kind !== "string" || typeof metadata?.name !== "string") continue;
      const namespace =
        kindFacts(apiVersion, kind)?.namespaced === false
          ? undefined
          : String(metadata.namespace ?? inputs.value.namespace);
      const object = { apiVersion, kind, name: metadata.name, namespace };
      const subject = { ...toSubject(urn, own, object), ...relations, name: metadata.name };
      if (![...this.subjects.keys()].some((other) => other.urn === urn && sameObject(other.object, subject.object)))
        this.subjects.set(subject, { title: formatTitle(object), urn, id: node.id });
    }
  }

  private toIssue({ subject, message, ...finding }: PolicyFinding): Issue {
    const isForeign = finding.code === "policy" || finding.code === "policy-failed";
    return {
      ...finding,
      about: subject && this.subjects.get(subject),
      message: `[${finding.policy}] ${isForeign ? this.report.clean(message) : message}`,
    };
  }
}
