import {
  type Fields,
  type Policies,
  type PolicyFinding,
  type PolicySubject,
  UNKNOWN,
  callOnKnownParts,
  containsUnknown,
  deepCopy,
  errorMessage,
  formatTypeToken,
  isRecord,
  mapLeaves,
  sameData,
  secret,
} from "@keelson/core";
import type { Exemption } from "@keelson/program";
import type { Enforced } from "./enforcement";
import { excuse, namesObject, namesPolicy } from "./exemptions";
import { Secret } from "./pack";
import type {
  PolicyContext,
  PolicyResource,
  PolicyResourceBase,
  PropsOf,
  ReportViolation,
  ResourceClass,
} from "./types";

class NotApplicable extends Error {}

function typeOf(resourceClass: ResourceClass): string | undefined {
  const { apiVersion, kind, role, __pulumiType } = resourceClass as {
    apiVersion?: string;
    kind?: string;
    role?: string;
    __pulumiType?: string;
  };
  return apiVersion && kind ? formatTypeToken(apiVersion, kind) + (role === "patch" ? "Patch" : "") : __pulumiType;
}

function toResource({ type, name, urn, options, parent, isSecret }: PolicySubject, props: Fields): PolicyResourceBase {
  const {
    protect = false,
    ignoreChanges = [],
    deleteBeforeReplace,
    aliases = [],
    timeouts = {},
    additionalSecretOutputs = [],
  } = options;
  const seconds = (milliseconds = 0): number => milliseconds / 1000;
  const customTimeouts = {
    createSeconds: seconds(timeouts.create),
    updateSeconds: seconds(timeouts.update),
    deleteSeconds: seconds(timeouts.delete),
  };
  return {
    ...{ type, name, urn, props, isSecret },
    opts: {
      protect,
      ignoreChanges,
      deleteBeforeReplace,
      aliases: [...aliases],
      customTimeouts,
      additionalSecretOutputs,
      parent,
    },
    isType: (resourceClass) => typeOf(resourceClass) === type,
    asType: <Args>(resourceClass: ResourceClass<Args>) =>
      typeOf(resourceClass) === type ? (props as PropsOf<Args>) : undefined,
  };
}

function contextOf({ config }: Enforced): PolicyContext {
  return {
    getConfig: <T>() => deepCopy(config) as T,
    stackTags: new Map(),
    notApplicable() {
      throw new NotApplicable();
    },
  };
}

/**
 * Calls a policy on a copy of a value. The call ends at the first unknown value that it reads, and its result is then
 * unknown.
 */
async function callOn<T>(value: T, { seesUnknown }: Enforced, call: (value: T) => unknown): Promise<unknown> {
  try {
    if (seesUnknown) return await call(value);
    return await (containsUnknown(value)
      ? callOnKnownParts(value, call as (value: unknown) => unknown)
      : call(deepCopy(value)));
  } catch (error) {
    if (error instanceof NotApplicable) return undefined;
    throw error;
  }
}

const waiting = ({ id }: Enforced, subject: PolicySubject | undefined, message: string): PolicyFinding => ({
  severity: "warning",
  code: "policy-unknown",
  policy: id,
  subject,
  message,
});

/** Runs one policy. `subjectFor` gives the resource of a URN that it reports, or that which it is checking. */
async function judge(
  enforced: Enforced,
  subjectFor: (urn?: string) => PolicySubject | undefined,
  run: (report: ReportViolation) => Promise<unknown>,
): Promise<PolicyFinding[]> {
  const {
    id: policy,
    level,
    policy: { description, remediationSteps: hint },
  } = enforced;
  const findings: PolicyFinding[] = [];
  const report: ReportViolation = (message, where) => {
    const place = typeof where === "string" ? { subject: subjectFor(where) } : { subject: subjectFor(), path: where };
    findings.push({
      severity: level === "advisory" ? "warning" : "error",
      code: "policy",
      policy,
      message: String(message || description),
      hint,
      ...place,
    });
  };
  try {
    if ((await run(report)) === UNKNOWN)
      findings.push(waiting(enforced, subjectFor(), "The policy reads a value that is not known yet."));
  } catch (error) {
    // A policy that throws counts as failed, whatever its level.
    findings.push({
      severity: "error",
      code: "policy-failed",
      policy,
      subject: subjectFor(),
      message: `The policy failed: ${errorMessage(error)}`,
    });
  }
  return findings;
}

function checkResource(enforced: Enforced, subject: PolicySubject): Promise<PolicyFinding[][]> {
  return Promise.all(
    [enforced.policy.validateResource ?? []].flat().map((validate) =>
      judge(
        enforced,
        () => subject,
        (report) =>
          callOn(
            subject.props,
            enforced,
            async (props) => void (await validate({ ...toResource(subject, props), ...contextOf(enforced) }, report)),
          ),
      ),
    ),
  );
}

function checkStack(enforced: Enforced, subjects: readonly PolicySubject[]): Promise<PolicyFinding[]> {
  const validate = async (all: Fields[], report: ReportViolation): Promise<void> => {
    const resources = subjects.map((subject, index): PolicyResource => ({
      ...toResource(subject, all[index]!),
      dependencies: [],
      propertyDependencies: {},
    }));
    const byUrn = new Map(resources.map((resource) => [resource.urn, resource]));
    subjects.forEach(({ parent = "", dependencies }, index) =>
      Object.assign(resources[index]!, {
        parent: byUrn.get(parent),
        dependencies: dependencies.flatMap((urn) => byUrn.get(urn) ?? []),
      }),
    );
    await enforced.policy.validateStack?.({ resources, ...contextOf(enforced) }, report);
  };
  return judge(
    enforced,
    (urn) => subjects.find((subject) => subject.urn === urn),
    (report) =>
      callOn(
        subjects.map(({ props }) => props),
        enforced,
        (all) => validate(all, report),
      ),
  );
}

/** The text that a remediation sees in place of an unknown value. */
const PLACEHOLDER = "keelson-unknown-5f0c6d1e";

/**
 * Runs one remediation. It copies what it doesn't change, so it must be able to pass an unknown value on. What it makes
 * from one is unknown too. The whole result is unknown if the policy can't do without the real value.
 */
async function remediateOnce(enforced: Enforced, subject: PolicySubject, props: Fields): Promise<unknown> {
  const call = (copy: unknown): unknown =>
    enforced.policy.remediateResource?.({ ...toResource(subject, copy as Fields), ...contextOf(enforced) });
  const result = await callOn(props, enforced, call);
  if (result !== UNKNOWN) return result;
  return callOn(
    mapLeaves(props, (leaf) => (leaf === UNKNOWN ? PLACEHOLDER : leaf)),
    enforced,
    call,
  ).then(
    (mended) =>
      mapLeaves(mended, (leaf) =>
        typeof leaf === "string" && leaf.toLowerCase().includes(PLACEHOLDER) ? UNKNOWN : leaf,
      ),
    () => UNKNOWN,
  );
}

/** @param postponed by URN, the policy that can mend a resource only once its values are known */
async function remediate(
  all: readonly Enforced[],
  subject: PolicySubject,
  postponed: Map<string, Enforced>,
): Promise<{ props: Fields; by: string[] }> {
  let { props } = subject;
  const by: string[] = [];
  postponed.delete(subject.urn);
  for (const enforced of all) {
    const result = await remediateOnce(enforced, subject, props);
    if (result === UNKNOWN) postponed.set(subject.urn, enforced);
    if (!isRecord(result) || sameData(result, props)) continue;
    props = result;
    by.push(enforced.id);
  }
  return {
    by,
    props:
      by.length > 0
        ? (mapLeaves(props, (leaf) => (leaf instanceof Secret ? secret(leaf.value) : leaf)) as Fields)
        : props,
  };
}

export function runPolicies(all: readonly Enforced[], exemptions: readonly Exemption[]): Policies {
  const ofStack = all.filter(({ policy }) => policy.validateStack);
  const remediating = all.filter(({ level, policy }) => level === "remediate" && policy.remediateResource);
  const excused = (findings: PolicyFinding[]): PolicyFinding[] =>
    findings.map((finding) => excuse(finding, exemptions));
  const applying = ({ props, name }: PolicySubject): Enforced[] => {
    const { kind, metadata } = props as { kind: string; metadata?: { name?: string; namespace?: string } };
    const object = { kind, name: String(metadata?.name ?? name), namespace: metadata?.namespace };
    return remediating.filter(
      ({ id }) => !exemptions.some((one) => namesPolicy(one, id) && namesObject(one, { object })),
    );
  };
  const postponed = new Map<string, Enforced>();
  return {
    remediate: remediating.length > 0 ? (subject) => remediate(applying(subject), subject, postponed) : undefined,
    async checkResource(subject) {
      const mender = postponed.get(subject.urn);
      if (mender && containsUnknown(subject.props))
        return [
          waiting(mender, subject, "The policy can't mend it until its values are known, so no policy judges it yet."),
        ];
      return excused((await Promise.all(all.map((one) => checkResource(one, subject)))).flat(2));
    },
    checkStack: async (subjects) =>
      excused((await Promise.all(ofStack.map((one) => checkStack(one, subjects)))).flat()),
    skipStack: () =>
      ofStack.map((one) =>
        waiting(one, undefined, "The policy needs the whole stack, and a part of that is not known."),
      ),
    checkExemptions: (subjects) =>
      exemptions.flatMap((one): PolicyFinding[] => {
        const lacking = !all.some(({ id }) => namesPolicy(one, id))
          ? "no policy that is in force"
          : !subjects.some((subject) => namesObject(one, subject)) && "no object of the stack";
        return lacking
          ? [
              {
                severity: "warning",
                code: "unused-exemption",
                policy: one.policy,
                message: `The exemption of ${one.object} names ${lacking}.`,
              },
            ]
          : [];
      }),
  };
}
