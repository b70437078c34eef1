import { withoutControlCodes } from "@keelson/core";
import { type Invocation, type Result, type StackEvent, deployedObjects, up } from "@keelson/engine";
import { Rehearsal } from "@keelson/rehearsal";
import type { Flags } from "@keelson/runner";
import { withSchema } from "./catalogue/load";

/** The time limits of a rehearsal. No image is pulled or started, so what isn't ready soon never will be. */
const LIMITS = { timeout: "90s", patience: "5s" };

/** Runs `up` against copies of the stack's clusters. */
export async function rehearse(invocation: Invocation, { kubeVersion }: Flags): Promise<Result> {
  const { settings, options, redactor } = invocation;
  if (kubeVersion) await withSchema(({ parseMinor }) => parseMinor(kubeVersion));
  const onProgress = (message: string): void =>
    settings.onEvent?.({ type: "message", severity: "info", message: withoutControlCodes(message) });
  const rehearsal = new Rehearsal({
    kubeVersion,
    deployed: await deployedObjects({ ...settings, onEvent: undefined }),
    onProgress,
  });
  // Progress is not shown, since "created" would sound as if the real cluster had changed.
  const onEvent = (event: StackEvent): void =>
    void (event.type === "apply" || event.type === "step" || settings.onEvent?.(event));
  try {
    const result = await up({
      ...invocation,
      rehearsal,
      settings: { ...settings, onEvent },
      options: { ...LIMITS, ...options, confirm: undefined, verify: options.verify || kubeVersion !== undefined },
    });
    const shown = (text: string): string =>
      withoutControlCodes(redactor && !options.showSecrets ? redactor.scrubMessage(text) : text);
    const steps = result.steps.map(({ outcome, ...step }) =>
      outcome === "failed" || outcome === "skipped"
        ? { ...step, outcome }
        : { ...step, verified: step.verified || outcome === "done" },
    );
    // The outputs are left out, since they come from the copy of the cluster.
    return {
      ...result,
      steps,
      outputs: {},
      ...(rehearsal.version && {
        rehearsal: { version: rehearsal.version, skipped: [...rehearsal.skipped].map(shown) },
      }),
    };
  } finally {
    await rehearsal.close();
  }
}
