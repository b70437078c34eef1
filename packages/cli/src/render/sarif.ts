import { execFileSync } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import path from "node:path";
import type { Diagnostic } from "@keelson/engine";
import type { Log, Result } from "sarif";
import { version } from "../../../../package.json";

/** Code scanning wants paths from the top of the repository. */
function repositoryRoot(): string {
  try {
    return execFileSync("git", ["rev-parse", "--show-toplevel"], { stdio: "pipe" }).toString().trim();
  } catch {
    return process.cwd();
  }
}

const ruleOf = ({ policy, code }: Diagnostic): string => policy ?? code;

/** `fallback` is the file for a finding whose own is in no repository, as a chart's template, or that has none. */
type Finding = Diagnostic & { fallback?: string };

/** @param usual the fallback of the findings that have none */
export function renderSarif(findings: readonly Finding[], usual: string | undefined): string {
  const root = realpathSync(repositoryRoot());
  const toResult = (finding: Finding): Result => {
    const { severity, code, message, hint, location, fallback = usual } = finding;
    const place =
      location && existsSync(location.file)
        ? location
        : fallback && existsSync(fallback)
          ? { file: fallback, line: 1 }
          : undefined;
    const uri =
      place && path.relative(root, realpathSync(place.file)).split(path.sep).map(encodeURIComponent).join("/");
    // Brackets would make a link, and braces a placeholder.
    const text = [message, hint]
      .filter(Boolean)
      .join(" ")
      .replace(/[[\]\\]/g, "\\$&")
      .replace(/[{}]/g, "$&$&");
    return {
      ruleId: ruleOf(finding),
      level: code === "policy-exempt" ? "note" : severity,
      message: { text },
      ...(place && {
        locations: [{ physicalLocation: { artifactLocation: { uri }, region: { startLine: place.line || 1 } } }],
      }),
      ...(code === "policy-exempt" && { suppressions: [{ kind: "external", justification: message }] }),
    };
  };
  const rules = [...new Set(findings.map(ruleOf))].sort().map((id) => ({ id, shortDescription: { text: id } }));
  const log: Log = {
    version: "2.1.0",
    runs: [{ tool: { driver: { name: "keelson", version, rules } }, results: findings.map(toResult) }],
  };
  return JSON.stringify({ $schema: "https://json.schemastore.org/sarif-2.1.0.json", ...log }, undefined, 2);
}
