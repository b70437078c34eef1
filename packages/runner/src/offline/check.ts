import type { KubeObject } from "@keelson/cluster";
import {
  type Path,
  STAND_IN,
  type SecretPath,
  type SourceLocation,
  UNKNOWN,
  isUnknown,
  mapLeaves,
  replaceSecrets,
} from "@keelson/core";
import type { Diagnostic } from "@keelson/engine";
import { checkTogether, isCrd, validateObject } from "@keelson/schema";
import type { Mask } from "../launch-failure";
import type { Resolved } from "./resolve";

/** An object that is to be checked. */
export interface Candidate {
  manifest: object;
  /** Whether the manifest is a patch, which needn't be whole. */
  partial: boolean;
  /** Whether a list may have one key twice, where Kubernetes allows that. */
  mayRepeat: boolean;
  secrets: readonly SecretPath[];
  describe(path?: Path): string;
  locate(path?: Path): SourceLocation | undefined;
}

export interface Gathered {
  candidates: Candidate[];
  warnings: string[];
  errors: string[];
  /** The warnings and errors that have a place or a rule, by their text. */
  details: Map<string, Diagnostic>;
}

export function note({ warnings, errors, details }: Gathered, text: string, detail: Omit<Diagnostic, "message">): void {
  if (details.has(text)) return;
  (detail.severity === "error" ? errors : warnings).push(text);
  details.set(text, { ...detail, message: text });
}

/** Replaces stand-ins by unknown values, which the schema doesn't judge. */
function withoutStandIns({ metadata, ...rest }: KubeObject): object {
  const hide = (leaf: unknown): unknown => (typeof leaf === "string" && leaf.includes(STAND_IN) ? UNKNOWN : leaf);
  return { metadata, ...(mapLeaves(rest, hide) as object) };
}

export function gatherFromProgram({ resources, warnings, errors, details }: Resolved): Gathered {
  const candidates = resources.flatMap((resource): Candidate[] => {
    const { manifest, role, mayRepeat, secrets, describe } = resource;
    const locate: Candidate["locate"] = (path) => {
      const { location } = resource;
      return location && { file: location.file, line: (path && location.lineOf?.(path)) ?? location.line };
    };
    return manifest
      ? [{ manifest: withoutStandIns(manifest), partial: role === "patch", mayRepeat, secrets, describe, locate }]
      : [];
  });
  return { candidates, warnings, errors, details: new Map(details) };
}

/**
 * Checks the objects against their schemas and against each other, and notes what it finds.
 * @param otherCrds the CRDs that other programs declare
 */
export function validate(
  gathered: Gathered,
  version: string | undefined,
  mask: Mask,
  otherCrds: readonly object[] = [],
): void {
  const whole = gathered.candidates.filter(({ partial }) => !partial);
  const crds = [...whole.map(({ manifest }) => manifest), ...otherCrds].filter(isCrd);
  const own = gathered.candidates.flatMap((about) =>
    validateObject(about.manifest, {
      version,
      crds,
      partial: about.partial,
      mayRepeat: about.mayRepeat,
      isUnknown,
    }).map((finding) => ({
      ...finding,
      about,
    })),
  );
  // The checks across objects quote labels and keys, so they don't get to see a secret.
  const open = whole.map(
    ({ manifest, secrets }) =>
      replaceSecrets(manifest, secrets, (secret) => mapLeaves(secret, () => UNKNOWN)) as object,
  );
  const together = checkTogether(open, { isUnknown }).map(({ index, ...finding }) => ({
    ...finding,
    about: whole[index]!,
  }));
  for (const { severity, about, path, message } of [...own, ...together])
    note(gathered, mask(`${about.describe(path)}: ${message}`), {
      severity,
      code: "schema",
      location: about.locate(path),
    });
}

/** The errors and the warnings as data, each with its whole text as the message. */
export function listFindings({ errors, warnings, details }: Omit<Gathered, "candidates">): Diagnostic[] {
  const detailed = (severity: Diagnostic["severity"], message: string): Diagnostic => ({
    code: "program",
    ...details.get(message),
    severity,
    message,
    hint: undefined,
  });
  return [...errors.map((text) => detailed("error", text)), ...warnings.map((text) => detailed("warning", text))];
}
