import { type Fields, type ValueMaker, containsUnknown } from "@keelson/core";
import { DiagnosticError, option } from "../../model/errors";
import type { ApplyContext, Outcome } from "../../pipeline/apply/context";
import { type StoredValue, type ValueData, type ValueEntry, makerOf, valueData } from "./entry";
import type { ValueAction } from "./plan";
import { changedSettings, textToImport, valueProperties, wantedSettings } from "./settings";

async function keepOrMake(
  { node, kept, steps, entry }: ValueAction,
  maker: ValueMaker,
  work: ApplyContext,
): Promise<ValueData> {
  const inputs = await work.inputs();
  if (containsUnknown(inputs.value))
    throw new DiagnosticError(
      "left-out",
      "One of its arguments comes from a resource that this run leaves out.",
      `Add that one to ${option("targets")}.`,
    );
  const settings = wantedSettings(maker, node, inputs.value, kept);
  const existing = textToImport(inputs.value, valueData(entry), work.digest);
  const imported = existing === undefined ? valueData(entry)?.imported : work.digest(existing);
  const holding = (fields: Fields): ValueData => ({
    settings,
    state: valueProperties(maker, node, inputs, fields),
    imported,
  });
  if (existing !== undefined && steps[0]?.op !== "same")
    return holding({ ...settings, ...(await maker.make({ ...settings, import: existing })) });
  const changed = kept && changedSettings(kept.settings, settings, maker.passive);
  if (kept && changed?.length === 0) return holding({ ...kept.state.value, ...settings });
  if (steps[0]?.op === "same")
    throw new DiagnosticError(
      "changed-since-plan",
      `Its ${changed?.join(", ")} changed during this run, and it keeps its value.`,
      "Run again.",
    );
  return holding({ ...settings, ...(await maker.make(settings, valueData(entry)?.state.value)) });
}

const isSameValue = (a: StoredValue, b: StoredValue): boolean =>
  changedSettings(a.state.value, b.state.value).length === 0;

/** However many rollbacks follow each other, the value of the last `up` is the one that the program still asks for. */
function undoneByRollback(earlier: ValueData, restored: StoredValue): ValueData["undone"] {
  const { settings, state, undone } = earlier;
  if (isSameValue(earlier, restored)) return undone;
  const latest = undone?.isLatest ? undone : { settings, state, isLatest: true };
  return isSameValue(latest, restored) ? undefined : latest;
}

/** A new value is stored before anything gets to read it. */
export async function executeValue(action: ValueAction, work: ApplyContext<ValueEntry>): Promise<Outcome<ValueEntry>> {
  const maker = makerOf(action.node);
  const earlier = valueData(action.entry);
  const value = maker
    ? await keepOrMake(action, maker, work)
    : action.kept && { ...action.kept, imported: earlier?.imported };
  if (!value) throw new Error("A revision holds every value.");
  const { settings, state, imported } = value;
  const isSame = earlier && isSameValue(earlier, value);
  const spare = isSame && earlier.undone ? { ...earlier.undone, isLatest: undefined } : undefined;
  const data: ValueData = {
    settings,
    state,
    imported,
    undone: earlier && !maker ? undoneByRollback(earlier, value) : spare,
  };
  const entry = { data, declared: work.digest(settings) };
  work.session.report.redactor.addSecrets(state);
  if (!isSame) await work.checkpoint(entry);
  const secrets = state.secrets.flatMap((path) => ["fields", "settings"].map((part) => [part, ...path]));
  return { properties: state, entry, record: { value: { settings, fields: state.value }, secrets } };
}
