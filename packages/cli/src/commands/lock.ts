import { formatLocation } from "@keelson/core";
import { describePending } from "@keelson/engine";
import { type LockChange, findLockFile, recordLockFile } from "@keelson/program";
import type { Command } from "commander";
import type { Context } from "../context";
import { plural } from "../render/messages";
import type { Terminal } from "../terminal";
import { conclude, offlineCommand, renderProgram } from "./offline";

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

/** Adds `keelson lock`. */
export function registerLock(program: Command, context: Context): void {
  const { terminal } = context;
  const command = offlineCommand(program, context, "lock", "--stack prod --update", ["json"])
    .description("record each remote chart's and file's version and digest in keelson.lock")
    .option("--update", "take what the servers have now, in place of what is on record")
    .action(async ({ update = false, json }: { update?: boolean; json?: boolean }) => {
      let write: (options: { keepUnused: boolean }) => LockChange[] = () => [];
      let file = "";
      const { errors, warnings, pending, doubt } = await renderProgram(context, command, {
        async prepare({ settings }, programFile) {
          const recorder = await recordLockFile(programFile, settings.stack, update);
          settings.remoteContent = async () => recorder;
          [write, file] = [(options) => recorder.write(options), formatLocation({ file: findLockFile(programFile) })];
        },
      });
      // A pending source has been fetched all the same, or is fetched with a warning when its time comes.
      const beside = new Set([...pending.filter(({ kind }) => kind === "node").map(describePending), doubt]);
      // A callback that can't run here may declare a chart that is on record.
      const keepUnused = pending.some(({ kind }) => kind === "callback");
      const problems = {
        warnings: warnings.filter((text) => !beside.has(text)),
        errors: doubt ? [...errors, doubt] : errors,
      };
      const sources = problems.errors.length === 0 ? write({ keepUnused }) : [];
      const ok = conclude(context, problems);
      if (json) return terminal.out(JSON.stringify({ ok, file, sources, ...problems }, undefined, 2));
      if (!ok) return terminal.err(`${file} was not written.`);
      const count = plural(sources.filter(({ change }) => change !== "removed").length, "source");
      terminal.out([...sources.map((one) => renderChange(one, terminal)), `Locked ${count} in ${file}.`].join("\n"));
    });
}
