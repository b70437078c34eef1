import { summarizeSteps, unpackUnknown } from "@keelson/engine";
import type { MemberResult } from "../request";
import { gatherFromProgram, listFindings, validate } from "./check";
import { renderManifests } from "./render";
import { type OfflineStack, listPending, resolveOffline } from "./resolve";

/** Runs `check`, `graph` or `render` on one of several programs, with a result that is plain data. */
export async function executeOffline(stack: OfflineStack, onNotice: (text: string) => void): Promise<MemberResult> {
  const { command, options, among } = stack.request;
  const resolved = await resolveOffline(stack, onNotice);
  const gathered = gatherFromProgram(resolved);
  const { mask, footprint } = resolved;
  const otherCrds = among?.upstream?.objects?.flatMap(({ definition }) =>
    definition ? [unpackUnknown(definition)] : [],
  );
  if (command === "check") validate(gathered, options.kubeVersion, mask, otherCrds);
  const { rendered, ...found } =
    command === "render" ? await renderManifests(resolved, options) : { ...gathered, rendered: undefined };
  const [warnings, errors] = [found.warnings.map((text) => mask(text)), found.errors.map((text) => mask(text))];
  return {
    ...{
      ok: errors.length === 0,
      name: stack.name,
      stack: stack.stack!,
      summary: summarizeSteps([]),
      steps: [],
      outputs: {},
    },
    ...{
      warnings,
      errors,
      diagnostics: listFindings({ ...gathered, warnings, errors }),
      pending: listPending(resolved),
    },
    ...{ footprint, rendered, checked: gathered.candidates.length },
  };
}
