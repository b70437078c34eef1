import { formatLocation, plural } from "@keelson/core";
import { describePending } from "@keelson/engine";
import { type LockChange, findLockFile, recordLockFile } from "@keelson/program";
import type { Flags } from "@keelson/runner";
import type { Context } from "../context";
import type { Terminal } from "../terminal";
import { conclude, renderProgram } from "./offline";

function renderChange(
  { change, source, version, previousVersion, digest }: LockChange,
  { colors, clean }: Terminal,
): string {
  const from = previousVersion && previousVersion !== version ? `${previousVersion} → ` : "";
  const text = clean([source, version && from + version, digest.slice(0, 19)].filter(Boolean).join("  "));
  if (change === "unchanged") return colors.dim(`  ${text}`);
  return change === "added"
    ? colors.green(`+ ${text}`)
    : change === "updated"
      ? colors.yellow(`~ ${text}`)
      : colors.red(`- ${text}`);
}

export async function lock(context: Context, operands: string[], flags: Flags & { update?: boolean }): Promise<void> {
  const { terminal } = context;
  const { update = false, json } = flags;
  let write: (options: { keepUnused: boolean }) => LockChange[] = () => [];
  let file = "";
  const { errors, warnings, pending, stillBusy } = await renderProgram(context, "lock", operands, flags, {
    async prepare({ settings }, programFile) {
      const recorder = await recordLockFile(programFile, settings.stack, update);
      settings.remoteContent = async () => recorder;
      [write, file] = [(options) => recorder.write(options), formatLocation({ file: findLockFile(programFile) })];
    },
  });
  // A pending source has been fetched all the same, or is fetched with a warning when its time comes.
  const beside = new Set([...pending.filter(({ kind }) => kind === "node").map(describePending), stillBusy]);
  // A callback that can't run here may declare a chart that is on record.
  const keepUnused = pending.some(({ kind }) => kind === "callback");
  const problems = {
    warnings: warnings.filter((text) => !beside.has(text)),
    errors: stillBusy ? [...errors, stillBusy] : errors,
  };
  const sources = problems.errors.length === 0 ? write({ keepUnused }) : [];
  const ok = conclude(context, problems);
  if (json) return terminal.out(JSON.stringify({ ok, file, sources, ...problems }, undefined, 2));
  if (!ok) return terminal.err(`${file} was not written.`);
  const count = plural(sources.filter(({ change }) => change !== "removed").length, "source");
  terminal.out([...sources.map((one) => renderChange(one, terminal)), `Locked ${count} in ${file}.`].join("\n"));
}
