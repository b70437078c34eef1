import type { KubeObject } from "@keelson/cluster";
import {
  type Path,
  type SecretPath,
  type Policies,
  STAND_IN,
  type SourceLocation,
  formatTypeToken,
  UNKNOWN,
  formatLocation,
  isUnknown,
  mapLeaves,
  replaceSecrets,
  plural,
} from "@keelson/core";
import { type Diagnostic, flagName, formatTitle, toSubject } from "@keelson/engine";
import { readStackFile } from "@keelson/program";
import { type Flags, loadPolicies } from "@keelson/runner";
import type { Finding } from "@keelson/schema";
import { readManifests } from "@keelson/sources";
import type { Context } from "../context";
import { programFile, splitOperands } from "../launch/operands";
import { withSchema } from "./catalogue/load";
import { conclude, renderProgram } from "./offline";

interface Candidate {
  manifest: object;
  /** Whether the manifest is a patch, which needn't be whole. */
  partial: boolean;
  secrets: readonly SecretPath[];
  describe(path?: Path): string;
  locate(path?: Path): SourceLocation | undefined;
}

interface Gathered {
  candidates: Candidate[];
  warnings: string[];
  errors: string[];
  /** The warnings and errors that have a place or a rule, by their text. */
  details: Map<string, Diagnostic>;
}

function note({ warnings, errors, details }: Gathered, text: string, detail: Omit<Diagnostic, "message">): void {
  if (details.has(text)) return;
  (detail.severity === "error" ? errors : warnings).push(text);
  details.set(text, { ...detail, message: text });
}

/** The objects of files have no program, so the policies get them as they are. */
async function checkPolicies(gathered: Gathered, policies: Policies, { terminal }: Context): Promise<void> {
  const subjects = new Map(
    gathered.candidates.map((candidate) => {
      const manifest = candidate.manifest as KubeObject;
      const { apiVersion, kind, metadata } = manifest;
      const urn = `urn:keelson:default::files::${formatTypeToken(apiVersion, kind)}::${metadata.name}`;
      return [toSubject(urn, { value: manifest, secrets: [] }, { apiVersion, kind, ...metadata }), candidate];
    }),
  );
  const all = [...subjects.keys()];
  const findings = await Promise.all([
    ...all.map((subject) => policies.checkResource(subject)),
    policies.checkStack(all),
  ]);
  for (const { severity, code, policy, message, hint, subject, path } of findings.flat()) {
    const about = subject && subjects.get(subject);
    const text = terminal.clean(
      `${about ? `${about.describe(path)}: ` : ""}[${policy}] ${message}${hint ? ` ${hint}` : ""}`,
    );
    note(gathered, text, { severity, code, policy, location: about?.locate(path) });
  }
}

async function fromFiles(locations: string[], context: Context, flags: Flags): Promise<Gathered> {
  for (const name of ["name", "config", "namespace", "programTimeout", "timeout"] as const)
    if (flags[name] !== undefined) context.terminal.err(`note: ${flagName(name)} has no effect without a program.`);
  const stackFile = readStackFile(flags.stack ?? "default", undefined);
  const policies = await loadPolicies({ command: "check", options: flags }, stackFile);
  const warnings: string[] = [];
  const manifests = await readManifests(locations, { warn: (warning) => void warnings.push(warning) });
  const candidates = manifests.map(({ object, file, line, lineOf }): Candidate => ({
    manifest: object,
    partial: false,
    secrets: [],
    locate: (path = []) => ({ file, line: lineOf(path) }),
    describe: (path = []) =>
      `${formatTitle({ kind: object.kind, namespace: object.metadata?.namespace, name: object.metadata?.name ?? "" })} (${formatLocation({ file, line: lineOf(path) ?? line })})`,
  }));
  const gathered = { candidates, warnings, errors: [], details: new Map() };
  if (policies) await checkPolicies(gathered, policies, context);
  return gathered;
}

/** Replaces stand-ins by unknown values, which the schema doesn't judge. */
function withoutStandIns({ metadata, ...rest }: KubeObject): object {
  const hide = (leaf: unknown): unknown => (typeof leaf === "string" && leaf.includes(STAND_IN) ? UNKNOWN : leaf);
  return { metadata, ...(mapLeaves(rest, hide) as object) };
}

async function fromProgram(context: Context, operands: string[], flags: Flags): Promise<Gathered> {
  const { resources, warnings, errors, details } = await renderProgram(context, "check", operands, flags);
  const candidates = resources.flatMap((resource): Candidate[] => {
    const { manifest, role, secrets, describe } = resource;
    const locate: Candidate["locate"] = (path) => {
      const { location } = resource;
      return location && { file: location.file, line: (path && location.lineOf?.(path)) ?? location.line };
    };
    return manifest
      ? [{ manifest: withoutStandIns(manifest), partial: role === "patch", secrets, describe, locate }]
      : [];
  });
  return { candidates, warnings, errors, details: new Map(details) };
}

function validateCandidates(
  candidates: readonly Candidate[],
  version: string | undefined,
): Promise<(Finding & { about: Candidate })[]> {
  return withSchema(({ validateObject, checkTogether, isCrd }) => {
    const crds = candidates
      .filter(({ partial }) => !partial)
      .map(({ manifest }) => manifest)
      .filter(isCrd);
    const own = candidates.flatMap((about) =>
      validateObject(about.manifest, { version, crds, partial: about.partial, isUnknown }).map((finding) => ({
        ...finding,
        about,
      })),
    );
    // The checks across objects quote labels and keys, so they don't get to see a secret.
    const whole = candidates.filter(({ partial }) => !partial);
    const open = whole.map(
      ({ manifest, secrets }) =>
        replaceSecrets(manifest, secrets, (secret) => mapLeaves(secret, () => UNKNOWN)) as object,
    );
    return [
      ...own,
      ...checkTogether(open, { isUnknown }).map(({ index, ...finding }) => ({ ...finding, about: whole[index]! })),
    ];
  });
}

export async function check(context: Context, operands: string[], flags: Flags): Promise<void> {
  const { kubeVersion, json, format } = flags;
  const { terminal } = context;
  const { file, rest } = splitOperands(context, operands, flags);
  const isProgram = file !== undefined || rest.length === 0;
  const gathered = isProgram ? await fromProgram(context, operands, flags) : await fromFiles(rest, context, flags);
  const { candidates, warnings, errors, details } = gathered;
  for (const { severity, about, path, message } of await validateCandidates(candidates, kubeVersion))
    note(gathered, terminal.clean(`${about.describe(path)}: ${message}`), {
      severity,
      code: "schema",
      location: about.locate(path),
    });
  const ok = conclude(context, { warnings, errors });
  if (format) {
    const detailed =
      (severity: Diagnostic["severity"]) =>
      (message: string): Diagnostic => ({
        code: "program",
        ...details.get(message),
        severity,
        message,
        hint: undefined,
      });
    const findings = [...errors.map(detailed("error")), ...warnings.map(detailed("warning"))];
    const fallback = isProgram ? programFile(file, flags, { needed: true }) : rest[0];
    return terminal.out((await import("../render/sarif")).renderSarif(findings, fallback));
  }
  const summary = `Checked ${plural(candidates.length, "object")}${kubeVersion ? ` for Kubernetes ${kubeVersion}` : ""}: ${plural(errors.length, "error")}, ${plural(warnings.length, "warning")}`;
  terminal.out(json ? JSON.stringify({ ok, objects: candidates.length, warnings, errors }, undefined, 2) : summary);
}
