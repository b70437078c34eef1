import { spawnSync } from "node:child_process";
import { type ConfigValue, MissingValue, getField, isRecord, parseJson } from "@keelson/core";
import { findProgram } from "@keelson/sources";

function toConfigValue(entry: unknown): ConfigValue {
  const [value = "", structure, secret] = ["value", "objectValue", "secret"].map((field) => getField(entry, field));
  return secret ? { value, secret: true, decrypted: [value, structure ?? value] } : { value };
}

/**
 * A stack's config as the `pulumi` program gives it, decrypted and with the values of its environments.
 * @param obstacle why Keelson can't read the config by itself, and what else the user can do
 */
export function askConfig(
  root: string,
  stack: string,
  obstacle: { cause: string; remedy: string },
): Map<string, ConfigValue> {
  const program = findProgram("pulumi");
  if (!program)
    throw new MissingValue(
      `${obstacle.cause}, which only the program pulumi can open. Install that and log in, or ${obstacle.remedy}.`,
    );
  const { status, stdout, stderr, error } = spawnSync(
    program,
    ["config", "--json", "--show-secrets", "--non-interactive", `--stack=${stack}`],
    {
      cwd: root,
      env: { ...process.env, PULUMI_SKIP_UPDATE_CHECK: "true" },
      encoding: "utf8",
      maxBuffer: Infinity,
    },
  );
  let all: unknown;
  try {
    all = status === 0 ? parseJson(stdout) : undefined;
  } catch {
    // The parser's message would quote secrets.
  }
  if (!isRecord(all)) {
    const words = error?.message ?? (stderr.trim().replace(/^error: /, "") || "it printed no config");
    throw new MissingValue(
      `${obstacle.cause}, and \`pulumi config\` has failed: ${words}\nMend that, or ${obstacle.remedy}.`,
    );
  }
  return new Map(Object.entries(all).map(([key, one]) => [key, toConfigValue(one)]));
}
