import type { KubeObject } from "@keelson/cluster";
import { type Policies, formatLocation, formatTypeToken, plural } from "@keelson/core";
import { flagName, formatTitle, toSubject } from "@keelson/engine";
import { readStackFile } from "@keelson/program";
import { type Flags, loadPolicies } from "@keelson/runner";
import { readManifests } from "@keelson/sources";
import {
  type Candidate,
  type Gathered,
  gatherFromProgram,
  listFindings,
  note,
  validate,
} from "../../../runner/src/offline/check";
import type { Context } from "../context";
import { programFile, splitOperands } from "../launch/operands";
import { withSchema } from "./catalogue/load";
import { conclude, renderProgram } from "./offline";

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
    mayRepeat: true,
    secrets: [],
    locate: (path = []) => ({ file, line: lineOf(path) }),
    describe: (path = []) =>
      `${formatTitle({ kind: object.kind, namespace: object.metadata?.namespace, name: object.metadata?.name ?? "" })} (${formatLocation({ file, line: lineOf(path) ?? line })})`,
  }));
  const gathered = { candidates, warnings, errors: [], details: new Map() };
  if (policies) await checkPolicies(gathered, policies, context);
  return gathered;
}

export const checkSummary = (
  objects: number,
  { errors, warnings }: Pick<Gathered, "errors" | "warnings">,
  { kubeVersion }: Flags,
): string =>
  `Checked ${plural(objects, "object")}${kubeVersion ? ` for Kubernetes ${kubeVersion}` : ""}: ${plural(errors.length, "error")}, ${plural(warnings.length, "warning")}`;

export async function check(context: Context, operands: string[], flags: Flags): Promise<void> {
  const { kubeVersion, json, format } = flags;
  const { terminal } = context;
  const { file, rest } = splitOperands(context, operands, flags);
  const isProgram = file !== undefined || rest.length === 0;
  const gathered = isProgram
    ? gatherFromProgram(await renderProgram(context, "check", operands, flags))
    : await fromFiles(rest, context, flags);
  await withSchema(() => validate(gathered, kubeVersion, terminal.clean));
  const { candidates, warnings, errors } = gathered;
  const ok = conclude(context, { warnings, errors });
  if (format) {
    const fallback = isProgram ? programFile(file, flags, { needed: true }) : rest[0];
    return terminal.out((await import("../render/sarif")).renderSarif(listFindings(gathered), fallback));
  }
  const summary = checkSummary(candidates.length, gathered, flags);
  terminal.out(json ? JSON.stringify({ ok, objects: candidates.length, warnings, errors }, undefined, 2) : summary);
}
