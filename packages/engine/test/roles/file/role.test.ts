import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { scratchDirectory } from "@test-support/scratch";
import { declaring, isEntryOf, resolved } from "../support";
import { fileRole } from "../../../src/roles/file";
import { Planner } from "../../../src/pipeline/plan/planner";
import { roles } from "../../../src/roles";
import { liveDriver } from "../../../src/session/driver";

/** Writes a ConfigMap to a file, and gives the means to plan it again. */
async function written() {
  const file = path.join(scratchDirectory(), "1-manifest", "a.yaml");
  const type = { apiVersion: "v1", kind: "ConfigMap" };
  const {
    program,
    node: object,
    report,
    inventory,
  } = await resolved(declaring({ role: "object", ...type }, { data: { a: "1" } }));
  const node = { ...object, key: `file:${file}`, body: { role: "file", ...type, path: file } };
  const session: any = { options: {}, report, driver: liveDriver };
  const planning: any = new Planner(session, inventory, program, { command: "up", roles });
  const plan = async () => fileRole.plan(node, planning);
  const action = await plan();
  const outcome = await fileRole.apply!(action, {
    session,
    digest: inventory.digest,
    inputs: async () => node.inputs,
  } as any);
  const entry: any = { ...action.entry, ...(outcome.entry as object) };
  const planRemoval = async (deletion = {}) =>
    fileRole.planRemoval!({ ...entry, deletion }, undefined as never, planning);
  return { file, action, entry, plan, planRemoval, report };
}

test("an object is written to its file, and is then unchanged", async () => {
  const { file, action, entry, plan } = await written();
  expect(readFileSync(file, "utf8")).toContain("kind: ConfigMap");
  expect([action, await plan()].map(({ steps }) => steps[0]!.op)).toEqual(["create", "same"]);
  expect([isEntryOf("file", entry), isEntryOf("file", { data: {} })]).toEqual([true, false]);
});

test.each([
  ["as it was written", undefined, {}, "remove-file", 0],
  ["retained", undefined, { retainOnDelete: true }, "drop-entry", 0],
  ["edited by hand", "edited", {}, "drop-entry", 1],
])("the removal of a file that is %s", async (_, text, deletion, type, warnings) => {
  const { file, planRemoval, report } = await written();
  if (text) writeFileSync(file, text);
  expect([(await planRemoval(deletion))?.type, report.warnings.length]).toEqual([type, warnings]);
});
