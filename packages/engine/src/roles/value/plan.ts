import { type Fields, type ValueMaker, containsUnknown, opened, sameData } from "@keelson/core";
import { without } from "../../manifests/manifest";
import { type Action, type Removal, dropEntry } from "../../model/actions";
import { DiagnosticError, option } from "../../model/errors";
import type { Op } from "../../model/events";
import type { KeyedNode, Properties } from "../../model/nodes";
import { makeStep } from "../../model/steps";
import { type PlanContext, entryFor } from "../../pipeline/plan/context";
import { type StoredValue, type ValueEntry, makerOf, valueData } from "./entry";
import { changedSettings, textToImport, valueProperties, wantedSettings } from "./settings";

export interface ValueAction extends Action<ValueEntry> {
  readonly node: KeyedNode;
  readonly entry: ValueEntry;
  /** The value that stays if the arguments turn out to be those that it was made for. */
  readonly kept: StoredValue | undefined;
}

/** A revision has the value of its time, which its objects go back to. */
function planRestoring(node: KeyedNode, entry: ValueEntry): ValueAction {
  const { settings, fields } = node.inputs.value as { settings: StoredValue["settings"]; fields: Properties["value"] };
  const state = {
    value: fields,
    secrets: node.inputs.secrets.filter(([first]) => first === "fields").map((path) => path.slice(1)),
  };
  const current = valueData(entry);
  const same = current && changedSettings(current.state.value, fields).length === 0;
  const steps = [same ? makeStep("same", node) : makeStep("update", node, { note: "back to its value of that time" })];
  return {
    type: "keep-or-make-value",
    node,
    entry,
    kept: { settings, state },
    properties: state,
    steps,
    isLocal: true,
  };
}

function inheritedValue(node: KeyedNode, maker: ValueMaker, inputs: Properties): StoredValue | undefined {
  const value = node.inherited?.[0]?.value;
  if (!value) return undefined;
  const settings = wantedSettings(maker, node, value.args, undefined);
  return { settings, state: valueProperties(maker, node, inputs, { ...settings, ...value.fields }) };
}

/** The fields that follow from an existing value. A hash with a salt is another each time, so only `up` knows it. */
async function importedFields(maker: ValueMaker, settings: Fields, text: string): Promise<Fields> {
  const given = { ...settings, import: text };
  const [first, second] = await Promise.all([maker.make(given), maker.make(given)]);
  return { ...settings, ...without(first, changedSettings(first, second)) };
}

/** A value is made only by `up`, so in the plan a new one is unknown. */
export async function planValue(node: KeyedNode, planning: PlanContext): Promise<ValueAction> {
  const entry = entryFor<ValueEntry>(planning, node);
  const maker = makerOf(node);
  if (!maker) return planRestoring(node, entry);

  const inputs = await planning.inputs(node);
  const stored = valueData(entry);
  const inherited = stored ? undefined : inheritedValue(node, maker, inputs);
  const current = stored ?? inherited;
  const action = (op: Op, note: string | undefined, kept: StoredValue | undefined, isKnown = true): ValueAction => {
    const state = valueProperties(maker, node, inputs, kept && isKnown ? kept.state.value : opened({}));
    planning.session.report.redactor.addSecrets(state);
    const steps = [makeStep(op, node, { note })];
    return {
      type: "keep-or-make-value",
      node,
      entry,
      kept,
      properties: state,
      steps,
      isLocal: true,
      inputs: inputs.value,
      basis: current?.state.value,
    };
  };
  const anew = (why: string, kept?: StoredValue, isKnown = true): ValueAction => {
    if (maker.renewable) return action("update", why, kept, isKnown);
    if (node.options.deletion.protect || planning.inventory.entries.get(node.key)?.deletion.protect)
      throw new DiagnosticError(
        "replacement-refused",
        `It would be made anew (${why}), but it is protected. Run up with protect: false and no other change first.`,
      );
    return action("replace", why, kept, isKnown);
  };

  if (containsUnknown(inputs.value))
    return current
      ? anew("unless what it reads stays the same", planning.isReplaced(node) ? undefined : current, false)
      : action("create", undefined, undefined);
  const settings = wantedSettings(maker, node, inputs.value, current);
  const existing = textToImport(inputs.value, stored, planning.inventory.digestFor(node.key));
  if (existing !== undefined) {
    const fields = await importedFields(maker, settings, existing);
    const isHeld =
      current && Object.entries(fields).every(([name, field]) => sameData(current.state.value[name], field));
    const taken = {
      settings,
      state: valueProperties(maker, node, inputs, isHeld ? { ...current.state.value, ...settings } : opened(fields)),
    };
    if (isHeld) return action(inherited ? "update" : "same", undefined, taken);
    return current ? anew("its import has changed", taken) : action("create", "imported", taken);
  }
  if (!current) return action("create", undefined, undefined);
  if (planning.isReplaced(node)) return anew(`asked for by ${option("replace")}`);
  const changed = changedSettings(current.settings, settings, maker.passive);
  if (changed.length > 0 && inherited)
    throw new DiagnosticError(
      "inherited",
      `The state that is taken over has it with another ${changed.join(", ")}, so it would get a new value.`,
      "Deploy this program with the tool that has it now, and export the state again.",
    );
  const undone =
    stored?.undone && changedSettings(stored.undone.settings, settings, maker.passive).length === 0
      ? stored.undone
      : undefined;
  if (changed.length > 0) return anew(`${changed.join(", ")} changed`, undone);
  if (undone?.isLatest) return action("update", "back to its value from before the rollback", undone);
  const kept = { settings, state: { ...current.state, value: { ...current.state.value, ...settings } } };
  const due = maker.whyRenew?.(kept.state.value);
  if (due) return anew(due);
  if (inherited) return action("update", "taken over, with its value", kept);
  return action(changedSettings(current.settings, settings).length > 0 ? "update" : "same", undefined, kept);
}

/** A rollback keeps every value: what a failed run has left, such as a volume, may have been set up with one. */
export function planValueRemoval(entry: ValueEntry, { isRollback }: PlanContext): Removal<ValueEntry> | undefined {
  if (!valueData(entry)) return dropEntry(entry);
  return isRollback ? undefined : { type: "drop-entry", entry, steps: [makeStep("delete", entry)] };
}
