import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { buffer } from "node:stream/consumers";
import { KeelsonError, MissingValue } from "@keelson/core";
import { limits } from "../reader/limits";
import { findProgram, notInstalled } from "../source/programs";
import type { SopsFile } from "./detection";

// The file goes in and comes out through pipes, so its plain text is never on a disk.

/** Sops's exit codes. */
const MAC_MISMATCH = 51;
const NO_KEY = 128;

function commandFor({ file, format }: SopsFile): [string, string[]] {
  const program = findProgram("sops");
  if (program) return [program, ["decrypt", `--input-type=${format}`, `--output-type=${format}`]];
  throw new MissingValue(
    `${file} is encrypted by SOPS. ${notInstalled("sops", "go-sops", "https://getsops.io").message}`,
  );
}

function failure({ file }: SopsFile, code: number | null, complaint: string): KeelsonError {
  const words = complaint.trim().replace(/\n+/g, "\n  ");
  if (code === NO_KEY)
    return new MissingValue(
      `${file} is encrypted by SOPS, and none of this user's keys opens it. Set SOPS_AGE_KEY or SOPS_AGE_KEY_FILE, or log in to its KMS. sops says:\n  ${words}`,
    );
  if (code === MAC_MISMATCH)
    return new KeelsonError(
      `${file} fails the integrity check of SOPS: it has been changed by another program. Restore it, and edit it with \`sops edit\`.`,
    );
  const hint = /no file specified/i.test(words) ? " Install sops 3.10 or later." : "";
  return new KeelsonError(`${file} can't be decrypted.${hint} sops says: ${words || `exit code ${code}`}`);
}

export async function decrypt(encrypted: SopsFile, signal?: AbortSignal): Promise<Buffer> {
  const child = spawn(...commandFor(encrypted), { signal });
  child.stdin.on("error", () => {}).end(encrypted.text);
  const [output, complaint] = await Promise.all([buffer(child.stdout), buffer(child.stderr), once(child, "close")]);
  if (child.exitCode === 0) return output;
  throw failure(encrypted, child.exitCode, complaint.toString());
}

/** Decrypts a file synchronously, for a program that reads it while it runs. */
export function decryptSync(encrypted: SopsFile): Buffer {
  const { status, stdout, stderr, error } = spawnSync(...commandFor(encrypted), {
    input: encrypted.text,
    maxBuffer: limits.bytes,
  });
  if (status === 0) return stdout;
  throw failure(encrypted, status, stderr?.toString() || (error?.message ?? ""));
}
