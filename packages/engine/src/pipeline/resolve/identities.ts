import { getPath } from "@keelson/core";
import { identityKey, isBuiltIn } from "../../model/identity";
import { NotYet, ownsObject } from "../../model/nodes";
import { DeclaredObjects } from "./declared-objects";
import type { Draft, ResolveContext } from "./draft";
import type { ResolveExtensions } from "./steps";
import { clash, refuseTwin, twinsBy } from "./twins";

/** Takes the namespace from objects of custom kinds that turn out to be cluster-scoped. */
async function settleScopes(drafts: readonly Draft[], { session, upstream }: ResolveContext): Promise<void> {
  const custom = drafts.filter(
    ({ identity, body, placement }) =>
      "kind" in body && !placement.renderTo && identity?.namespace !== undefined && !isBuiltIn(identity),
  );
  if (custom.length === 0) return;
  const declared = new DeclaredObjects(drafts);
  await Promise.all(
    custom.map(async (draft) => {
      const [identity, { placement }] = [draft.identity!, draft];
      const scope = getPath(declared.definition(identity)?.inputs.value ?? upstream?.definition(identity), [
        "spec",
        "scope",
      ]);
      // A group that doesn't answer is for the plan to report: an earlier step may bring it back.
      const served = scope
        ? undefined
        : await session?.connections
            .get(placement.connectionKey)
            .findResource(identity)
            .catch(() => undefined);
      if (scope === "Cluster" || served?.namespaced === false)
        draft.amend({ identity: { ...identity, namespace: undefined } });
    }),
  );
}

/** Gives each draft its final identity and its inventory key, and finds those that declare the same thing. */
export async function settleIdentities(
  drafts: readonly Draft[],
  context: ResolveContext,
  { roles, resolveSteps }: ResolveExtensions,
): Promise<void> {
  const { report } = context;
  await settleScopes(drafts, context);
  for (const draft of drafts) {
    const key = !draft.error && draft.identity && roles(draft).key?.(draft, draft.identity);
    if (key) draft.amend({ key });
  }
  for (const twins of twinsBy(drafts, ({ resolved }) => resolved?.key)) {
    const [first, ...others] = twins;
    const { settleTwins } = roles(first);
    if (settleTwins) settleTwins(twins, report);
    else for (const other of others) refuseTwin(other, first, report);
  }
  for (const step of resolveSteps) step.afterProgram?.(drafts, context);

  // Objects that state their names are told apart by those, so they may share a logical name across namespaces.
  const named = ({ body, declaration, inputs }: Draft): boolean =>
    (ownsObject(declaration) || body !== declaration.body) && getPath(inputs.value, ["metadata", "name"]) !== undefined;
  for (const twins of twinsBy(drafts, ({ urn, error }) => (error instanceof NotYet ? undefined : urn))) {
    const distinct = new Set(twins.map(({ identity }) => identity && identityKey(identity))).size === twins.length;
    if ((distinct && twins.every(named)) || twins.some(({ mergedInto }) => mergedInto)) continue;
    for (const twin of twins.slice(1))
      clash(
        twin,
        `Its type and logical name are those of ${report.describe(twins[0])}.`,
        "Give it another logical name.",
      );
  }
}
