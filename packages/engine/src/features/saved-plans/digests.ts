import { randomBytes, scrypt } from "node:crypto";
import { promisify } from "node:util";
import {
  type Path,
  type Redactor,
  UNKNOWN,
  getPath,
  isUnknown,
  sameData,
  secretEncodings,
  secretTexts,
} from "@keelson/core";
import { pathsWhere, withValue } from "../../manifests/edits";
import { withoutVersions } from "../../manifests/outputs";
import type { Action, Removal } from "../../model/actions";
import { canonical, keyedDigest } from "../../model/digest";
import { formatTitle } from "../../model/identity";
import { type ResolvedNode, isObjectNode } from "../../model/nodes";
import type { Program } from "../../pipeline/resolve/program";
import type { PlannedStage } from "../../pipeline/stage";
import { regeneratedIn } from "../chart-values";
import { SAVED_PLAN_FORMAT, type SavedPlan, type SavedStep } from "./file";

/** An object whose name a chart generates has another in each rendering. */
export function stepKey(node: ResolvedNode): string {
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

/** The texts that a plan has made at random, in each encoding. A later run makes others. */
export const randomTexts = ({ nodes }: Program): string[] =>
  nodes
    .filter(isObjectNode)
    .flatMap((node) => [...(node.generated?.fresh ?? []), ...regeneratedTexts(node)])
    .flatMap(secretEncodings);

/** The key of one of an action's steps. A key that holds a secret name is saved as a digest. */
export function savedKey(key: string, index: number, salt: string, redactor: Redactor): string {
  const shown = redactor.scrubName(key) === key ? key : keyedDigest(salt)(key);
  return index ? `${shown}#${index}` : shown;
}

/** A plan in the terms of `reviewed`, so that the two can be compared. */
export async function toSavedPlan({ planner, plan }: PlannedStage, reviewed?: SavedPlan): Promise<SavedPlan> {
  const salt = reviewed?.salt ?? randomBytes(12).toString("base64url");
  const { session, inventory, program } = planner;
  const { home } = session.connections;
  // Before the first `up` there is no inventory, and so no key of its own.
  const origin = inventory.existed ? inventory.facts.digestKey : await session.connections.homeIdentity();
  const digest = keyedDigest(origin + salt);
  const fresh = randomTexts(program);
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
    format: SAVED_PLAN_FORMAT,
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
