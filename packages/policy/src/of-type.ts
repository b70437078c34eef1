import type {
  PropsOf,
  ReportViolation,
  ResourceClass,
  ResourceRemediation,
  ResourceValidation,
  ResourceValidationArgs,
  StackValidation,
  StackValidationArgs,
} from "./types";

/** A validation that sees only the resources of one class, typed. */
export function validateResourceOfType<Args>(
  resourceClass: ResourceClass<Args>,
  validate: (
    props: PropsOf<Args>,
    args: ResourceValidationArgs,
    reportViolation: ReportViolation,
  ) => Promise<void> | void,
): ResourceValidation {
  return (args, report) =>
    args.isType(resourceClass) ? validate(args.props as PropsOf<Args>, args, report) : undefined;
}

/** A remediation that sees only the resources of one class, typed. */
export function remediateResourceOfType<Args>(
  resourceClass: ResourceClass<Args>,
  remediate: (props: PropsOf<Args>, args: ResourceValidationArgs) => ReturnType<ResourceRemediation>,
): ResourceRemediation {
  return (args) => (args.isType(resourceClass) ? remediate(args.props as PropsOf<Args>, args) : undefined);
}

/** Uses one function as both validation and remediation. Spread the result into a policy. */
export function validateRemediateResourceOfType<Args>(
  resourceClass: ResourceClass<Args>,
  both: (
    props: PropsOf<Args>,
    args: ResourceValidationArgs,
    reportViolation: ReportViolation,
  ) => ReturnType<ResourceRemediation>,
): { validateResource: ResourceValidation; remediateResource: ResourceRemediation } {
  return {
    validateResource: validateResourceOfType(resourceClass, async (...given) => void (await both(...given))),
    remediateResource: remediateResourceOfType(resourceClass, (props, args) => both(props, args, () => {})),
  };
}

/** A validation of the stack that sees all its resources of one class, if it has any. */
export function validateStackResourcesOfType<Args>(
  resourceClass: ResourceClass<Args>,
  validate: (
    resources: PropsOf<Args>[],
    args: StackValidationArgs,
    reportViolation: ReportViolation,
  ) => Promise<void> | void,
): StackValidation {
  return (args, report) => {
    const resources = args.resources.filter((resource) => resource.isType(resourceClass));
    const typed = resources.map(({ props }) => props as PropsOf<Args>);
    return resources.length > 0 ? validate(typed, { ...args, resources }, report) : undefined;
  };
}
