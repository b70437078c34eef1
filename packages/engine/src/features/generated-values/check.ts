import type { KubeObject } from "@keelson/cluster";
import {
  type Path,
  formatPath,
  getField,
  getPath,
  groupKind as toGroupKind,
  isUnknown,
  sameData,
  secretEncodings,
  secretTexts,
} from "@keelson/core";
import { pathsWhere } from "../../manifests/edits";
import { pathBeside } from "../../manifests/ignored";
import { changesSecrets } from "../../manifests/secret-changes";
import { type Action, makesChanges, plannedObject } from "../../model/actions";
import { type Issue, option } from "../../model/errors";
import { SECRET, formatTitle, listSome } from "../../model/identity";
import { type KeyedNode, type Node, type ResolvedNode, isKeyedNode } from "../../model/nodes";
import { reachableFrom } from "../../model/order";
import type { Plan } from "../../model/plan";
import type { Feature, RunContext } from "../../pipeline/feature";
import type { Planner } from "../../pipeline/plan/planner";
import { targetFor } from "../../pipeline/plan/targets";
import { objectEntry } from "../../roles/object/entry";
import { isValue, makerOf, valueData } from "../../roles/value/entry";
import type { ValueAction } from "../../roles/value/plan";
import { flatMapInBatches } from "../../session/pacing";
import { rotationIn } from "./secret-values";

// A generated value takes the place of a live one only if the user has asked for a rotation. A changed argument is such a
// request, and is seen where the value is planned. These checks are for the values that only seem to be new.

/** A value of `random` or `tls`, or a GeneratedSecret for which this run makes a value. */
const generates = (node: Node): node is KeyedNode =>
  isKeyedNode(node) && (isValue(node) || Boolean(node.generated?.fresh.length));

/** The keys of a GeneratedSecret that get a new value. */
const freshKeys = ({ generated }: ResolvedNode): string[] =>
  Object.keys(generated?.data ?? {}).filter((key) => getField(generated?.kept, key) === undefined);

function refusal(about: ResolvedNode, message: string, toKeep: string, { program }: Planner, named = about): Issue {
  const replace = `${option("replace")} ${targetFor(named, program)}`;
  return {
    severity: "error",
    code: "generated-value",
    about,
    message,
    hint: `\n${toKeep} For a new value, pass ${replace}.`,
  };
}

/** The texts by which a source can be recognised in a manifest. A value that is yet to be made has none. */
async function textsOf(source: KeyedNode, planner: Planner): Promise<string[]> {
  if (source.generated) return source.generated.fresh;
  const fields = (await planner.knownProperties(source.id))?.value ?? {};
  const own = Object.entries(fields).filter(([name]) =>
    /^(results?|id|b64.*|base64|hex|dec|.*Pem.*|.*Openssh)$/.test(name),
  );
  return secretTexts(own.map(([, field]) => field)).filter((text) => !["none", "-"].includes(text));
}

/** The fields of a live object that an action overwrites with what it takes from a source. */
function overwrittenFields(
  action: Action,
  live: KubeObject,
  after: KubeObject,
  source: KeyedNode,
  texts: string[],
): Path[] {
  const isSecretData = (path: Path): boolean => toGroupKind(live) === SECRET && path[0] === "data";
  const encodings = texts.flatMap(secretEncodings);
  const holdsSource = (leaf: unknown, path: Path): boolean => {
    const text = isSecretData(path) ? Buffer.from(String(leaf), "base64").toString() : String(leaf);
    return !isUnknown(leaf) && encodings.some((one) => text.includes(one));
  };
  // Metadata holds at most a checksum, and the server assigns some of it.
  const paths = pathsWhere(after, () => true).filter((path) => path[0] !== "status" && !path.includes("metadata"));
  // A hash of the value can't be recognised, so any key of a Secret that reads it may be one.
  const isHidden =
    texts.length > 0 &&
    action.node.needs.some(({ id }) => id === source.id) &&
    !paths.some((path) => holdsSource(getPath(after, path), path));
  return paths.filter((path) => {
    const there = pathBeside(after, path, live);
    const [before, leaf] = [there && getPath(live, there), getPath(after, path)];
    if (before == null || before === "" || sameData(before, leaf)) return false;
    return (
      isUnknown(leaf) || (holdsSource(leaf, path) && !holdsSource(before, path)) || (isHidden && isSecretData(path))
    );
  });
}

/** After a rename, an adoption or a lost state, an object's live values are not those of the sources that it now reads. */
async function checkOverwrites(action: Action, planner: Planner): Promise<Issue[]> {
  const { program, inventory } = planner;
  const [{ node, live, desired }, after] = [action, plannedObject(action)];
  if (!live || !after || action.type === "create" || !makesChanges(action)) return [];
  const readBefore = reachableFrom(desired?.previous?.after ?? [], (key) => inventory.entries.get(key)?.after ?? []);
  const isRotated = (source: Node): boolean =>
    planner.isReplaced(source) || planner.plannedAction(source.id)?.steps[0]?.op === "replace";
  const sources = program
    .reachable(node.needs)
    .filter(generates)
    .filter((source) => !readBefore.has(source.key) && !isRotated(source));
  const issues = sources.map(async (source): Promise<Issue[]> => {
    const isMadeNow = source.generated !== undefined || !valueData(inventory.entries.get(source.key));
    if (!isMadeNow && planner.isReplaced(node)) return [];
    const paths = overwrittenFields(action, live, after, source, await textsOf(source, planner));
    if (paths.length === 0) return [];
    return [
      refusal(
        source,
        `Its value would take the place of one that is in use: ${paths.map(formatPath).join(", ")} of ${node.title}.`,
        source.generated
          ? "To keep that one, put it in this Secret first, and adopt the Secret."
          : "To keep that one, give this resource the option import with it or, if it was renamed, an alias.",
        planner,
        // Replacing a value that other objects hold would rotate theirs too.
        isMadeNow ? source : node,
      ),
    ];
  });
  return (await Promise.all(issues)).flat();
}

/** A plan that drops a password or a key and makes another is most likely a rename, whoever reads the two. */
function checkRename(action: Action, { removals }: Plan, planner: Planner): Issue[] {
  const { node, steps } = action;
  const maker = makerOf(node);
  const isNewSecret = maker
    ? maker.secretFields.length > 0 && !maker.renewable && !(action as ValueAction).kept
    : !action.desired?.previous;
  if (steps[0]?.op !== "create" || !isNewSecret) return [];
  const dropped = removals.filter(({ entry, deletes }) =>
    maker ? valueData(entry) && entry.kind === node.identity?.kind : objectEntry(entry)?.generated && deletes,
  );
  const [first] = dropped;
  if (!first) return [];
  const toKeep = maker
    ? `give it the option aliases: [${JSON.stringify(first.entry.urn)}]`
    : `give it the metadata { name: ${JSON.stringify(first.entry.name)}, namespace: ${JSON.stringify(first.entry.namespace)} }`;
  const message = `It would get a new value, while the plan drops that of:${listSome(dropped.map(({ entry }) => formatTitle(entry)))}`;
  return [refusal(node, message, `If it was renamed, ${toKeep}.`, planner)];
}

/** A GeneratedSecret's values are nowhere but in the live Secret, so one whose key is renamed or deleted would be made anew. */
function checkKeys(action: Action, { actions }: Plan, planner: Planner): Issue[] {
  const { node, live, desired } = action;
  const previous = objectEntry(desired?.previous);
  const isRotated = (key: string): boolean => {
    const rotation = rotationIn(node.generated?.rotations, key);
    return rotation !== undefined && rotation !== rotationIn(previous?.rotations, key);
  };
  const missing = freshKeys(node).filter((key) => getField(live?.data, key) === undefined);
  const dropped = Object.keys(live?.data ?? {}).filter(
    (key) => getField(plannedObject(action)?.data, key) === undefined,
  );
  if (missing.length > 0 && dropped.length > 0) {
    const message = `It would get a new ${missing.join(", ")}, while the plan drops its ${dropped.join(", ")}.`;
    return [refusal(node, message, "If the key was renamed, copy its value in the live Secret first.", planner)];
  }
  const lost = missing.filter((key) => previous?.uid && getField(previous.generated, key) && !isRotated(key));
  const readsIt = (other: Action): boolean =>
    other.live !== undefined && other.node.needs.some(({ id }) => id === node.id);
  const user = lost.length > 0 ? actions.find(readsIt) : undefined;
  if (!user) return [];
  const revision = planner.inventory.facts.revisions.findLast(({ ok }) => ok)?.number;
  const toKeep = revision
    ? `To bring back what revision ${revision} had, run rollback ${revision} ${option("targets")} ${targetFor(node, planner.program)}.`
    : "To keep it, create the Secret with that value.";
  return [
    refusal(
      node,
      `Its ${lost.join(", ")} has been deleted, and ${user.node.title} still uses that value.`,
      toKeep,
      planner,
    ),
  ];
}

/**
 * A rollback keeps a GeneratedSecret's values, and can't compute again what the program had made of the earlier
 * values.
 * @param isUndoing whether a failed run is being undone, which nothing may stop
 */
function checkRestored(action: Action, { program }: Planner, isUndoing: boolean): Issue[] {
  const { node } = action;
  if (!node.readsChangedValue || !changesSecrets(action)) return [];
  return [
    {
      severity: isUndoing ? "warning" : "error",
      code: "generated-value",
      about: node,
      message:
        "It reads a generated value that has changed since that revision. What was computed from that, such as a hash, would not match today's.",
      hint: isUndoing
        ? "Run up to compute it again."
        : `Leave it as it is with ${option("exclude")} ${targetFor(node, program)}, or deploy the earlier program with up.`,
    },
  ];
}

/** Refuses a plan in which a generated value would take the place of one that is in use, though nobody has asked for that. */
async function checkGeneratedValues(
  plan: Plan,
  planner: Planner,
  { isUndoing }: { isUndoing: boolean },
): Promise<Issue[]> {
  if (plan.isRollback) return plan.actions.flatMap((action) => checkRestored(action, planner, isUndoing));
  if (!planner.program.nodes.some(generates)) return [];
  const unasked = plan.actions.filter(
    ({ node, untargeted }) => generates(node) && !untargeted && !planner.isReplaced(node),
  );
  const own = unasked.flatMap((action) => [...checkRename(action, plan, planner), ...checkKeys(action, plan, planner)]);
  const overwrites = await flatMapInBatches(plan.actions, (action) => checkOverwrites(action, planner));
  return [...own, ...overwrites.filter(({ about }) => !own.some((issue) => issue.about === about))];
}

export const generatedValueChecks = ({ isUndo }: RunContext): Feature => ({
  check: (plan, { planner }) => checkGeneratedValues(plan, planner, { isUndoing: isUndo }),
});
