import { readFile } from "node:fs/promises";
import { type Path, conform, decodeText, errorMessage, replaceFiles } from "@keelson/core";
import * as v from "valibot";
import { DiagnosticError, option } from "../../model/errors";
import { stringsSchema } from "../../model/schemas";
import { checkFormat } from "../../state/document-store";

export const SAVED_PLAN_FORMAT = 1;

const pathsSchema = v.array(v.custom<Path>(Array.isArray));

const stepSchema = v.object({
  key: v.string(),
  /** `Deployment shop/web`. */
  object: v.string(),
  op: v.picklist(["create", "update", "replace", "delete", "same"]),
  /** The digest of what the program says. */
  declared: v.string(),
  /** The digest of what the step rests on in the cluster. */
  seen: v.string(),
  /** The arguments that were unknown in the review, and so may turn out to be anything. */
  unknown: v.optional(pathsSchema),
});

/** A saved plan holds no values at all. It holds digests, under a key that stays in the cluster. */
const planSchema = v.object({
  format: v.number(),
  /** `<state namespace>/<name>/<stack>`. */
  owner: v.string(),
  context: v.string(),
  /** Tells whether the key, and so the cluster and the inventory, are still the same. */
  origin: v.string(),
  salt: v.string(),
  created: v.optional(v.string()),
  steps: v.array(stepSchema),
  /** The URNs of what was pending, if anything was. */
  pending: v.optional(stringsSchema),
  /** The digest of the stack's outputs, and the paths of those that were unknown. The plans of earlier versions lack it. */
  outputs: v.optional(v.object({ declared: v.string(), unknown: pathsSchema })),
});

export type SavedStep = v.InferOutput<typeof stepSchema>;
export type SavedPlan = v.InferOutput<typeof planSchema>;

/** The plan of several stacks has each one's under `stacks`, by `<program's path>:<stack>`. One that is pending as a whole has null. */
const plansSchema = v.object({ format: v.number(), stacks: v.record(v.string(), v.nullable(planSchema)) });

export type SavedPlans = v.InferOutput<typeof plansSchema>;

export const readSavedPlan = (file: string): Promise<SavedPlan> => readPlanFile(file, planSchema);
export const readSavedPlans = (file: string): Promise<SavedPlans> => readPlanFile(file, plansSchema);

export async function writePlanFile(file: string, plan: SavedPlan | SavedPlans): Promise<void> {
  try {
    replaceFiles([{ path: file, text: `${JSON.stringify(plan, undefined, 2)}\n` }]);
  } catch (error) {
    throw new DiagnosticError("saved-plan", `The plan can't be saved. ${errorMessage(error)}`);
  }
}

async function readPlanFile<T>(file: string, schema: v.GenericSchema<unknown, T>): Promise<T> {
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
  checkFormat(saved.format, SAVED_PLAN_FORMAT, `The saved plan ${file}`);
  const isOfMany = "stacks" in saved;
  if (isOfMany !== ((schema as unknown) === plansSchema))
    throw new DiagnosticError(
      "saved-plan",
      `${file} is the plan of ${isOfMany ? "several stacks" : "one stack"}.`,
      `Run ${isOfMany ? "with" : "without"} --all.`,
    );
  return conform(schema, saved, (_message, [field, index, stepField]) => {
    const place =
      field === "steps" && stepField
        ? `the "${String(stepField)}" of its step ${Number(index) + 1}`
        : `its "${String(field)}"`;
    throw notAPlan(`${place} is missing or has the wrong type`);
  });
}
