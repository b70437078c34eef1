import type { Graph } from "@keelson/core";
import { type PendingResource, type Rendering, describePending, flagName, render } from "@keelson/engine";
import { type Mask, maskWith } from "../launch-failure";
import type { loadStack } from "../load";

/** A stack whose program has run, for a command that needs no cluster. */
export type OfflineStack = Awaited<ReturnType<typeof loadStack>>;

/** A program that has been resolved without a cluster. */
export interface Resolved extends Rendering {
  stillBusy: string | undefined;
  /** Masks a text that is made from the program's values. */
  mask: Mask;
}

const REMEDY = {
  node: "Give it a plain value, or deploy it with up.",
  callback:
    "Only running it can tell what it declares. If it declares nothing, write apply(…, { declares: false }), or pass --omit-callbacks.",
};

/** What is pending, as `--json` lists it. */
export const listPending = ({ pending }: { pending: readonly PendingResource[] }): PendingResource[] =>
  pending.map(({ urn, waitsFor }) => ({ urn, waitsFor }));

function standInWarnings({ standIns, settings }: Graph): string[] {
  const names = [...new Set(standIns.map(({ name }) => name))];
  return names.length > 0 && settings.standIns === "secrets"
    ? [`Stand-ins are used for the secrets that this user lacks: ${names.join(", ")}.`]
    : [];
}

/** Resolves a program without a cluster. In `render`, a resource or a callback that is pending is an error. */
export async function resolveOffline(loaded: OfflineStack, onNotice: (text: string) => void): Promise<Resolved> {
  const { name, stack, pins, redactor, warnings = [], request } = loaded;
  const { kubeVersion, showSecrets, timeout, omitCallbacks, namespace = pins.namespace } = request.options;
  const program = loaded.program!;
  const among = request.among && {
    upstream: request.among.upstream ?? {},
    context: pins.context,
    stateNamespace: pins.stateNamespace,
  };
  const settings = {
    name,
    stack,
    namespace,
    kubeVersion,
    showSecrets,
    timeout,
    among,
    policies: await loaded.policies?.(),
  };
  const onEvent: Parameters<typeof render>[0]["onEvent"] = (event) => {
    if (event.type === "message" && event.severity === "info") onNotice(event.message);
  };
  const rendering = await render({ ...settings, onEvent, nameOption: flagName, redactor }, async () => program);
  const stillBusy = await program.stillBusy?.();
  const missing = rendering.pending.filter(
    ({ kind }) => request.command === "render" && !(kind === "callback" && omitCallbacks),
  );
  const noted = rendering.pending.filter((one) => !missing.includes(one));
  const unread = rendering.pending.some(({ kind }) => kind === "callback") ? [] : (program.lateWarnings?.() ?? []);
  return {
    ...rendering,
    warnings: [
      ...warnings,
      ...unread,
      ...standInWarnings(program.graph),
      ...rendering.warnings,
      ...new Set(noted.map(describePending)),
      ...(stillBusy ? [stillBusy] : []),
    ],
    errors: [
      ...rendering.errors,
      ...new Set(
        missing.map((one) => `${describePending(one)} ${REMEDY[one.kind === "callback" ? "callback" : "node"]}`),
      ),
    ],
    stillBusy,
    mask: maskWith(redactor!, showSecrets),
  };
}
