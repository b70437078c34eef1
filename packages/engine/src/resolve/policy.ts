import { type AnyOptions, type Fields, getPath, isRecord } from "@keelson/core";
import { compileWaitUntil } from "../apply/wait-until";
import { millisecondsOf } from "../run/durations";
import { Refusal } from "../run/report";
import type { DeletionPolicy } from "../state/entry";
import { parsePattern } from "./field-paths";
import type { Policy } from "./node";

const PROPAGATION = ["Foreground", "Background", "Orphan"] as const;

function propagationOf(text: string | undefined): DeletionPolicy["propagationPolicy"] {
  const policy = PROPAGATION.find((name) => name.toLowerCase() === text?.toLowerCase());
  if (policy || text === undefined) return policy;
  throw new Refusal(`The propagation policy must be Foreground, Background or Orphan, not "${text}".`);
}

/** Pulumi's annotation holds one test, or a JSON list of them. */
function waitForOf(text: string | undefined): string[] | undefined {
  if (!text?.trimStart().startsWith("[")) return text === undefined ? undefined : [text];
  try {
    return JSON.parse(text) as string[];
  } catch {
    throw new Refusal("The annotation pulumi.com/waitFor starts like a JSON list, but is none.");
  }
}

function checkTimeouts(timeouts: unknown = {}): void {
  const operations = ["create", "update", "delete", "read"];
  if (isRecord(timeouts) && Object.keys(timeouts).every((key) => operations.includes(key))) return;
  throw new Refusal(`customTimeouts takes ${operations.join(", ")}, as in { create: "90s" }.`);
}

/** A resource's policy. An option comes before Pulumi's annotation of the same meaning. */
export function policyOf(options: AnyOptions, inputs: Fields): Policy {
  const annotation = (name: string): string | undefined => {
    const value = getPath(inputs, ["metadata", "annotations", `pulumi.com/${name}`]);
    return typeof value === "string" ? value : undefined;
  };
  const timeout = (operation: "create" | "update" | "delete" | "read"): number | undefined => {
    const custom = options.customTimeouts?.[operation];
    const duration = custom ?? annotation("timeoutSeconds");
    const what = custom ? `customTimeouts.${operation}` : "The annotation pulumi.com/timeoutSeconds";
    return duration === undefined ? undefined : millisecondsOf(duration, what);
  };
  const { protect, retainOnDelete, gracePeriodSeconds, ignoreChanges, replaceOnChanges } = options;
  if (gracePeriodSeconds !== undefined && !(Number.isInteger(gracePeriodSeconds) && gracePeriodSeconds >= 0)) {
    throw new Refusal("gracePeriodSeconds must be a whole number, 0 or more.");
  }
  const skip = options.skipAwait === undefined ? annotation("skipAwait") : String(options.skipAwait);
  const waitUntil = options.waitUntil === undefined ? waitForOf(annotation("waitFor")) : [options.waitUntil].flat();
  // Compiled now, so that a mistake stops the run before its first write.
  if (waitUntil) compileWaitUntil(waitUntil);
  [...(ignoreChanges ?? []), ...(replaceOnChanges ?? [])].forEach(parsePattern);
  checkTimeouts(options.customTimeouts);

  return {
    deletion: {
      protect: protect || undefined,
      retainOnDelete: retainOnDelete || undefined,
      skipAwait: skip === "true" || skip === "delete" || undefined,
      propagationPolicy: propagationOf(options.propagationPolicy ?? annotation("deletionPropagationPolicy")),
      gracePeriodSeconds,
      timeout: timeout("delete"),
    },
    adopt: options.adopt || options.import !== undefined,
    imported: options.import !== undefined,
    forceConflicts: options.forceConflicts ?? annotation("patchForce") === "true",
    fieldManager: options.fieldManager,
    skipAwait: skip === "true" || skip === "ready",
    deleteBeforeReplace: options.deleteBeforeReplace,
    ignoreChanges,
    replaceOnChanges,
    waitUntil: waitUntil?.length ? waitUntil : undefined,
    timeouts: { create: timeout("create"), update: timeout("update"), read: timeout("read") },
  };
}
