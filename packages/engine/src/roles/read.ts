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

/** The node's object as it is now. */
export async function readState(node: Node, report: Report): Promise<State | undefined> {
  const live = await node.site?.read(node.identity!);
  const state = live && stateOf(live, secretPathsOf(node, node.inputs));
  if (state) report.redactor.addSecretsOf(state);
  return state;
}

const missing = (): Refusal =>
  new Refusal("It doesn't exist, so get() can't read it. Check the id, or name what creates it in dependsOn.");

/** `Kind.get()`: someone's object, which is never changed. */
export const readRole: Role = {
  foresee: async (node, { report }) => (await readState(node, report)) ?? unseen(node),

  async plan(node, planning) {
    const { report } = planning.session;
    if (!(await planning.awaitsChanges(node))) {
      const state = await readState(node, report);
      if (!state) throw missing();
      return idle(() => state);
    }
    return {
      steps: [],
      state: () => unseen(node),
      async perform() {
        const state = await readState(node, report);
        if (!state) throw missing();
        return { state: () => state };
      },
    };
  },
};
