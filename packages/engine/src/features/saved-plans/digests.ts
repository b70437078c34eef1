import { randomBytes, scrypt } from "node:crypto";
import { readFile, writeFile } from "node:fs/promises";
import { promisify } from "node:util";
import { decodeText } from "@keelson/cluster";
import {
  type Path,
  type Redactor,
  UNKNOWN,
  errorMessage,
  getField,
  getPath,
  isUnknown,
  sameData,
  secretEncodings,
  secretTexts,
} from "@keelson/core";
import { pathsWhere, withValue } from "../../manifests/edits";
import { withoutVersions } from "../../manifests/outputs";
import { type Action, type Removal, isChange } from "../../model/actions";
import { canonical, keyedDigest } from "../../model/digest";
import { DiagnosticError, option } from "../../model/errors";
import { type Op, type Step, isDestructive } from "../../model/events";
import { formatTitle, listSome } from "../../model/identity";
import { type Node, type ResolvedNode, isObjectNode } from "../../model/nodes";
import type { PlannedStage } from "../../pipeline/stage";
import { checkFormat } from "../../state/document-store";
import { regeneratedIn } from "../chart-values";

const FORMAT = 1;

interface SavedStep {
  key: string;
  /** `Deployment shop/web`. */
  object: string;
  op: Op;
  /** The digest of what the program says. */
  declared: string;
  /** The digest of what the step rests on in the cluster. */
  seen: string;
  /** The arguments that were unknown in the review, and so may turn out to be anything. */
  unknown?: Path[] | undefined;
}

/** It holds no values at all, only digests, under a key that stays in the cluster. */
interface SavedPlan {
  format: number;
  /** `<state namespace>/<name>/<stack>`. */
  owner: string;
  context: string;
  /** Tells whether the key, and so the cluster and the inventory, are still the same. */
  origin: string;
  salt: string;
  created: string;
  steps: SavedStep[];
  /** The URNs of what was pending. A plan without any has no such field. */
  pending?: string[] | undefined;
  /** The digest of the stack's outputs, and the paths of those that were unknown. A plan of an earlier release has none. */
  outputs?: { declared: string; unknown: Path[] } | undefined;
}

/** An object whose name a chart generates has another in each rendering. */
function stepKey(node: ResolvedNode): string {
  const regenerated = regeneratedIn(node);
  const hasRandomName = regenerated?.paths.some((path) => sameData(path, ["metadata", "name"]));
  return regenerated && hasRandomName ? regenerated.id : (node.key ?? node.urn);
}

/** A chart's random values, which other resources may read. One that is short would turn up elsewhere by chance. */
function regeneratedTexts(node: ResolvedNode): string[] {
  const { value } = node.inputs;
  return (regeneratedIn(node)?.paths ?? [])
    .flatMap((path) => {
      const texts = secretTexts(getPath(value, path));
      return path[0] === "data" && value.kind === "Secret"
        ? texts.map((text) => Buffer.from(text, "base64").toString())
        : texts;
    })
    .filter((text) => text.length >= 8);
}

/** The key of one of an action's steps. A key that holds a secret name is saved as a digest. */
function savedKey(key: string, index: number, salt: string, redactor: Redactor): string {
  const shown = redactor.scrubName(key) === key ? key : keyedDigest(salt)(key);
  return index ? `${shown}#${index}` : shown;
}

/** A plan in the terms of `reviewed`, so that the two can be compared. */
async function toSavedPlan({ planner, plan }: PlannedStage, reviewed?: SavedPlan): Promise<SavedPlan> {
  const salt = reviewed?.salt ?? randomBytes(12).toString("base64url");
  const { session, inventory, program } = planner;
  const { home } = session.connections;
  // Before the first `up` there is no inventory, and so no key of its own.
  const origin = inventory.existed
    ? inventory.facts.digestKey
    : ((await session.connections.clusterUid(home.cluster)) ?? home.cluster.target.server);
  const digest = keyedDigest(origin + salt);
  // What was generated for the preview is not what `up` will generate.
  const fresh = program.nodes
    .filter(isObjectNode)
    .flatMap((node) => [...(node.generated?.fresh ?? []), ...regeneratedTexts(node)])
    .flatMap(secretEncodings);
  const stable = (value: unknown): string =>
    digest(fresh.reduce((text, secret) => text.replaceAll(secret, ""), canonical(value)));

  // A cluster's identity is no secret, so under that key a guess at a secret is made to cost time and memory.
  const harden = async (text: string): Promise<string> =>
    inventory.existed ? text : ((await promisify(scrypt)(text, salt, 16)) as Buffer).toString("base64url");

  const toSavedSteps = (
    key: string,
    { steps, basis }: Action | Removal,
    declared: string,
    unknown: Path[] = [],
  ): SavedStep[] =>
    steps.map((step, index) => ({
      key: savedKey(key, index, salt, session.report.redactor),
      object: session.report.redactor.scrubName(formatTitle(step)),
      op: step.op,
      declared,
      // A removal that keeps its object has the same op as one that deletes it.
      seen: step.op === "same" ? "" : stable(step.retained ? [basis, "retained"] : basis),
      unknown: unknown.length > 0 ? unknown : undefined,
    }));
  const unknownBefore = new Map(reviewed?.steps.map(({ key, unknown }) => [key, unknown]));
  const declared = plan.actions.map(async (planned) => {
    const { node } = planned;
    const key = stepKey(node);
    const regenerated = regeneratedIn(node);
    const inputs = (
      (reviewed ? unknownBefore.get(savedKey(key, 0, salt, session.report.redactor)) : regenerated?.paths) ?? []
    ).reduce((value, path) => withValue(value, path, UNKNOWN), planned.inputs ?? node.inputs.value);
    const rotations = node.generated?.rotations ? [node.generated.rotations] : [];
    const chart = regenerated ? [regenerated.inputs] : [];
    const text = stable([
      inputs,
      node.options.deletion,
      Object.keys(node.generated?.data ?? {}),
      ...rotations,
      ...chart,
    ]);
    const isSecret = regenerated || node.inputs.secrets.length > 0 || Boolean(planned.entry?.secrets?.length);
    return toSavedSteps(key, planned, isSecret ? await harden(text) : text, pathsWhere(inputs, isUnknown));
  });
  const steps = [
    ...(await Promise.all(declared)),
    ...plan.removals.map((removal) => toSavedSteps(removal.entry.key, removal, "")),
  ].flat();
  const outputs = (reviewed?.outputs?.unknown ?? []).reduce(
    (value, path) => withValue(value, path, UNKNOWN),
    plan.outputs ? withoutVersions(plan.outputs.value) : UNKNOWN,
  );
  const outputsText = stable(outputs);
  const { context } = home.cluster.target;
  return {
    format: FORMAT,
    owner: session.owner.id,
    context,
    origin: digest("origin"),
    salt,
    created: new Date().toISOString(),
    steps,
    outputs: {
      declared: plan.outputs?.secrets.length ? await harden(outputsText) : outputsText,
      unknown: pathsWhere(outputs, isUnknown),
    },
    pending:
      plan.pending.length > 0 ? plan.pending.map(({ urn }) => session.report.redactor.scrubName(urn)) : undefined,
  };
}

export async function savePlan(stage: PlannedStage, file: string): Promise<void> {
  const text = `${JSON.stringify(await toSavedPlan(stage), undefined, 2)}\n`;
  await writeFile(file, text).catch((error: unknown) => {
    throw new DiagnosticError("saved-plan", `The plan can't be saved to ${file}: ${errorMessage(error)}`);
  });
}

const lackedBy = (value: unknown, fields: string[]): string | undefined =>
  fields.find((field) => typeof getField(value, field) !== "string");

export async function readSavedPlan(file: string): Promise<SavedPlan> {
  const notAPlan = (cause: string): DiagnosticError =>
    new DiagnosticError(
      "saved-plan",
      `${file} is not a saved plan: ${cause}.`,
      `Make one with preview ${option("savePlan")}.`,
    );
  const bytes = await readFile(file).catch((error: unknown) => {
    throw notAPlan(errorMessage(error));
  });
  let saved: Partial<SavedPlan> | null;
  try {
    saved = JSON.parse(decodeText(bytes)) as Partial<SavedPlan> | null;
  } catch {
    throw notAPlan("it is not JSON");
  }
  if (saved?.format === undefined) throw notAPlan("it names no format");
  checkFormat(saved.format, FORMAT, `The saved plan ${file}`);
  const missing = lackedBy(saved, ["owner", "context", "origin", "salt"]);
  if (missing) throw notAPlan(`its "${missing}" is missing or is not text`);
  if (!Array.isArray(saved.steps)) throw notAPlan("it lacks its steps");
  const { pending = [] } = saved;
  if (!Array.isArray(pending) || !pending.every((urn) => typeof urn === "string"))
    throw notAPlan('its "pending" is not a list of URNs');
  for (const [index, step] of saved.steps.entries()) {
    const field = lackedBy(step, ["key", "object", "op", "declared", "seen"]);
    if (field) throw notAPlan(`the "${field}" of its step ${index + 1} is missing or is not text`);
    const { unknown = [] } = step;
    if (!Array.isArray(unknown) || !unknown.every(Array.isArray))
      throw notAPlan(`the "unknown" of its step ${index + 1} is not a list of paths`);
  }
  const { outputs } = saved;
  if (
    outputs !== undefined &&
    (lackedBy(outputs, ["declared"]) || !Array.isArray(outputs.unknown) || !outputs.unknown.every(Array.isArray))
  )
    throw notAPlan('its "outputs" is not a digest with a list of paths');
  return saved as SavedPlan;
}

/** Refuses a plan that is not the one that was reviewed, naming what has changed. */
export async function checkAgainstSaved(stage: PlannedStage, saved: SavedPlan): Promise<void> {
  const now = await toSavedPlan(stage, saved);
  const refuse = (cause: string): never => {
    throw new DiagnosticError(
      "stale-plan",
      `The saved plan no longer holds:${cause.startsWith("\n") ? "" : " "}${cause}\nNothing was changed.`,
      `Review a new one with preview ${option("savePlan")}.`,
    );
  };
  if (saved.owner !== now.owner) refuse(`it was made for the stack ${saved.owner}, and this is ${now.owner}.`);
  if (saved.origin !== now.origin)
    refuse(
      `it was made on another cluster (context "${saved.context}"), or the stack has been deployed or destroyed since.`,
    );

  const before = new Map(saved.steps.map((step) => [step.key, step]));
  const differences = now.steps.flatMap(({ key, object, op, declared, seen }) => {
    const earlier = before.get(key);
    before.delete(key);
    if (!earlier) return [`${object} was not in it, and is now to be: ${op}`];
    if (earlier.declared !== declared) return [`${object} has changed in the program`];
    if (earlier.op !== op)
      return [`${object} has changed in the cluster: it was to be ${earlier.op}, and is now to be ${op}`];
    return earlier.seen === seen ? [] : [`${object} has changed in the cluster`];
  });
  differences.push(
    ...[...before.values()].map(({ object, op }) => `${object} was to be ${op}, and is no longer in the plan`),
    ...(now.pending ?? [])
      .filter((urn) => !saved.pending?.includes(urn))
      .map((urn) => `${urn} was not in it, and is now pending`),
    ...(saved.pending ?? [])
      .filter((urn) => !now.pending?.includes(urn))
      .map((urn) => `${urn} was pending, and no longer is`),
  );
  if (saved.outputs && saved.outputs.declared !== now.outputs?.declared && differences.length === 0)
    differences.push("The stack's outputs have changed");
  if (differences.length > 0) refuse(listSome(differences, 25));
}

/** Refuses a later stage, unless it only creates and updates within what was reviewed as pending, or does what was reviewed. */
export function checkWithinSaved(
  { plan, program, planner }: PlannedStage,
  { steps, salt, pending = [] }: SavedPlan,
): void {
  const shown = (urn: string): string => planner.session.report.redactor.scrubName(urn);
  const reviewed = new Map(steps.map(({ key, op }) => [key, op]));
  const wasPending = ({ urn, callback }: Node): boolean =>
    pending.some((other) => other === shown(urn) || (callback && `${callback.urn}.`.startsWith(`${other}.`)));
  const unreviewed = (key: string, { steps: own }: Action | Removal): Step[] =>
    own.filter(
      (step, index) =>
        isChange(step) && reviewed.get(savedKey(key, index, salt, planner.session.report.redactor)) !== step.op,
    );
  const beyond = [
    ...plan.actions.flatMap((action) => {
      const node = program.node(action.node.id);
      const isWithin = node !== undefined && program.lineage(node).some(wasPending);
      return unreviewed(stepKey(action.node), action).filter((step) => !isWithin || isDestructive(step));
    }),
    ...plan.removals.flatMap((removal) => unreviewed(removal.entry.key, removal)),
  ];
  if (beyond.length === 0) return;
  throw new DiagnosticError(
    "stale-plan",
    `A later stage may only create and update what the saved plan lists as pending. This one would:${listSome(
      beyond.map((step) => `${step.op} ${formatTitle(step)}`),
      25,
    )}`,
    `\nWhat the earlier stages did stays. Review the rest with preview ${option("savePlan")}.`,
  );
}
