import { isRecord } from "@keelson/data";
import { at, listAt, textAt } from "../fields";
import type { StatusHints } from "../types";
import { isHealthField } from "./phases";
import { meaningOfCondition } from "./vocabulary";

const CONDITION_COLUMN = /^\$?\.status\.conditions\[\s*\?\s*\(?\s*@\.type\s*==\s*(["'])(.+?)\1\s*\)?\s*\]/;
const FIELD_COLUMN = /^\$?\.(status(?:\.\w+)+)$/;
const PHASE_HEADING = /^(phase|state|status|health|health status|readytouse)$/i;

/** What one version of a CRD tells of its objects' status. */
export function statusHints(crd: object, version: string): StatusHints {
  const served = listAt(crd, "spec.versions").find((entry) => textAt(entry, "name") === version);
  const [conditions, phases]: [string[], string[]] = [[], []];
  for (const column of listAt(served, "additionalPrinterColumns")) {
    const path = textAt(column, "jsonPath") ?? "";
    const [type, field] = [CONDITION_COLUMN.exec(path)?.[2], FIELD_COLUMN.exec(path)?.[1]];
    // A column of `-o wide` may show what only some objects have.
    if (at(column, "priority") && type !== "Ready") continue;
    if (type && meaningOfCondition(type) === "good") conditions.push(type);
    if (field && PHASE_HEADING.test(textAt(column, "name") ?? "") && !/(message|reason)$/i.test(field))
      phases.push(field);
  }

  const root = at(served, "schema.openAPIV3Schema");
  const schema = at(root, "properties.status");
  const properties = at(schema, "properties");
  const fields = isRecord(properties) ? properties : {};
  const isOpen = at(schema ?? root, "x-kubernetes-preserve-unknown-fields") && at(served, "subresources.status");
  const hasPlace =
    isOpen ||
    Object.keys(fields).some(
      (name) => isHealthField(name) || /^(ancestors|parents|readyReplicas|availableReplicas)$/.test(name),
    );
  const reported = conditions.length + phases.length > 0 ? "promised" : hasPlace ? "perhaps" : "never";
  return { reported, conditions, phases, fields };
}
