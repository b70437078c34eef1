import { evaluate, formatTypeToken } from "@keelson/core";
import { toSubject } from "./subject";
import type { Properties } from "../../model/nodes";
import type { Draft, ResolveContext } from "../../pipeline/resolve/draft";

/**
 * The function that applies the policies' remediations to an object's arguments. Returns undefined if no policy
 * remediates.
 */
export function remediationFor(draft: Draft, { policies, report }: ResolveContext): Draft["transformInputs"] {
  const { remediate } = policies ?? {};
  const { body } = draft.declaration;
  if (!remediate || body.role !== "object") return undefined;
  return async (inputs) => {
    const subject = { ...toSubject(draft.urn, inputs, undefined), type: formatTypeToken(body.apiVersion, body.kind) };
    const { props, by } = await remediate(subject);
    for (const policy of by)
      report.add({
        severity: "warning",
        code: "policy-remediated",
        policy,
        about: { title: `${body.kind} ${subject.name}`, urn: draft.urn, id: draft.id },
        message: `[${policy}] The policy has changed it.`,
      });
    if (by.length === 0) return inputs;
    // A policy may have marked a value as secret.
    const { value, secrets } = await evaluate(props, {
      read: () => Promise.reject(new Error("A policy can't read resources.")),
      expanded: async () => false,
      noteSecret: (one) => report.redactor.addRoot(one),
    });
    return { value, secrets: [...inputs.secrets, ...secrets] } as Properties;
  };
}
