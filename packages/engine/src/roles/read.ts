import type { KubeObject } from "@keelson/cluster";
import { opened } from "@keelson/core";
import { secretPathsOf, stateOf } from "../resolve/manifest";
import type { Node, State } from "../resolve/node";
import { Refusal, type Report } from "../run/report";
import { idle } from "./inert";
import type { Role } from "./role";

/** All that is known of an object that has not been seen: its name. */
export function unseen(node: Node): State {
  const { apiVersion, kind, name, namespace } = node.identity!;
  return {
    value: opened({ apiVersion, kind, metadata: { name, namespace } }),
    secrets: secretPathsOf(node, node.inputs),
  };
}

function liveState(node: Node, live: KubeObject, report: Report): State {
  const state = stateOf(live, secretPathsOf(node, node.inputs));
  report.redactor.addSecretsOf(state);
  return state;
}

/** The node's object as it is now. */
export async function readState(node: Node, report: Report): Promise<State | undefined> {
  const live = await node.site?.read(node.identity!);
  return live && liveState(node, live, report);
}

const missing = (): Refusal =>
  new Refusal("It doesn't exist, so get() can't read it. Check the id, or name what creates it in dependsOn.");

/** `Kind.get()`: someone's object, which is never changed. */
export const readRole: Role = {
  foresee: async (node, { report }) => (await readState(node, report)) ?? unseen(node),

  async plan(node, planning) {
    const { report, options } = planning.session;
    const { policy } = node;
    const site = node.site!;
    const awaited = policy.waitUntil !== undefined && !policy.skipAwait && !options.skipAwait;
    const read = async (): Promise<KubeObject> => {
      const live = await site.read(node.identity!);
      if (!live) throw missing();
      return live;
    };

    if (!(await planning.awaitsChanges(node))) {
      const live = await read();
      const settled = !awaited || (await planning.survey.verdictOf(site, live, policy)).state === "ready";
      if (settled) return idle(() => liveState(node, live, report));
    }
    return {
      steps: [],
      state: () => unseen(node),
      async perform(work) {
        let live = await read();
        if (awaited) live = await work.waiter.ready(work, site, live, { policy, timeout: policy.timeouts?.read });
        return { state: () => liveState(node, live, report) };
      },
    };
  },
};
