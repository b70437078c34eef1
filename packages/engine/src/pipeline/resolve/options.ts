import { type AnyOptions, type Fields, type WaitUntil, getField, isRecord } from "@keelson/core";
import { parsePattern } from "../../manifests/field-paths";
import { parseDurationMs } from "../../model/durations";
import type { DeletionOptions } from "../../model/entry";
import { DiagnosticError } from "../../model/errors";
import type { NodeOptions } from "../../model/nodes";
import { compileWaitUntil } from "../live/wait-until";
import type { Placement } from "./draft";
import { memo } from "../../model/collections";

const PROPAGATION = ["Foreground", "Background", "Orphan"] as const;

function parsePropagation(text: string | undefined): DeletionOptions["propagationPolicy"] {
  const policy = PROPAGATION.find((name) => name.toLowerCase() === text?.toLowerCase());
  if (policy || text === undefined) return policy;
  throw new DiagnosticError(
    "invalid-option",
    `The propagation policy must be Foreground, Background or Orphan, not "${text}".`,
  );
}

/** Pulumi's annotation holds one test, or a JSON list of them. */
function parseWaitFor(text: string | undefined): string[] | undefined {
  if (!text?.trimStart().startsWith("[")) return text === undefined ? undefined : [text];
  try {
    return JSON.parse(text) as string[];
  } catch {
    throw new DiagnosticError(
      "invalid-option",
      "The annotation pulumi.com/waitFor starts like a JSON list, but is none.",
    );
  }
}

function checkTimeouts(timeouts: unknown): void {
  if (timeouts === undefined) return;
  const operations = ["create", "update", "delete", "read"];
  if (isRecord(timeouts) && Object.keys(timeouts).every((key) => operations.includes(key))) return;
  throw new DiagnosticError(
    "invalid-option",
    `customTimeouts takes ${operations.join(", ")}, as in { create: "90s" }.`,
  );
}

const NOTHING = Object.freeze({});

/** Returns a shared empty object for options of which none is set, as with most resources. */
function orNothing<T extends object>(options: T): Partial<T> {
  for (const name in options) if (options[name] !== undefined) return options;
  return NOTHING;
}

type ProviderOptions = Pick<Placement, "adopt" | "forceConflicts">;

interface ResolvedOptions {
  options: NodeOptions;
  tests: WaitUntil[] | undefined;
}

/** Most resources have no options, and share the result for their provider. */
const usual = new WeakMap<ProviderOptions, ResolvedOptions>();

/** A resource's options. An option comes before Pulumi's annotation of the same meaning. */
export function resolveOptions(options: AnyOptions, inputs: Fields, provider: ProviderOptions): ResolvedOptions {
  const annotations = getField(inputs.metadata, "annotations");
  if (annotations || Object.values(options).some((value) => value !== undefined))
    return combine(options, annotations, provider);
  return memo(usual, provider, () => combine(options, undefined, provider));
}

function combine(options: AnyOptions, annotations: unknown, provider: ProviderOptions): ResolvedOptions {
  const annotation = (name: string): string | undefined => {
    const value = annotations && getField(annotations, `pulumi.com/${name}`);
    return typeof value === "string" ? value : undefined;
  };
  const timeout = (operation: "create" | "update" | "delete" | "read"): number | undefined => {
    const custom = options.customTimeouts?.[operation];
    const duration = custom ?? annotation("timeoutSeconds");
    const what = custom ? `customTimeouts.${operation}` : "The annotation pulumi.com/timeoutSeconds";
    return duration === undefined ? undefined : parseDurationMs(duration, what);
  };
  const { protect, retainOnDelete, gracePeriodSeconds, ignoreChanges, replaceOnChanges } = options;
  if (gracePeriodSeconds !== undefined && !(Number.isInteger(gracePeriodSeconds) && gracePeriodSeconds >= 0)) {
    throw new DiagnosticError("invalid-option", "gracePeriodSeconds must be a whole number, 0 or more.");
  }
  const skip = options.skipAwait === undefined ? annotation("skipAwait") : String(options.skipAwait);
  const waitUntil = options.waitUntil === undefined ? parseWaitFor(annotation("waitFor")) : [options.waitUntil].flat();
  // Compiled now, so that a mistake stops the run before its first write.
  if (waitUntil) compileWaitUntil(waitUntil);
  ignoreChanges?.forEach(parsePattern);
  replaceOnChanges?.forEach(parsePattern);
  checkTimeouts(options.customTimeouts);

  // A function can't be stored, so in a revision it gives way to the kind's own rule.
  const data = waitUntil?.filter((test) => typeof test !== "function");
  const resolved: NodeOptions = {
    deletion: orNothing({
      protect: protect || undefined,
      retainOnDelete: retainOnDelete || undefined,
      skipAwait: skip === "true" || skip === "delete" || undefined,
      propagationPolicy: parsePropagation(options.propagationPolicy ?? annotation("deletionPropagationPolicy")),
      gracePeriodSeconds,
      timeout: timeout("delete"),
    }),
    adopt: provider.adopt ? (options.adopt ?? true) : options.adopt || options.import !== undefined,
    imported: options.import !== undefined,
    forceConflicts: options.forceConflicts ?? (provider.forceConflicts || annotation("patchForce") === "true"),
    fieldManager: options.fieldManager,
    skipAwait: skip === "true" || skip === "ready",
    replaceUnready: annotation("replaceUnready") === "true" || undefined,
    rerun: options.rerun || undefined,
    deleteBeforeReplace: options.deleteBeforeReplace,
    ignoreChanges,
    replaceOnChanges,
    waitUntil: data?.length ? data : undefined,
    timeouts: orNothing({ create: timeout("create"), update: timeout("update"), read: timeout("read") }),
  };
  return { options: resolved, tests: waitUntil?.length ? waitUntil : undefined };
}
