import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { decodeText, getField } from "@keelson/core";
import { resolveImports } from "@keelson/program";

/** The modules that the package around a file depends on. */
function dependenciesAround(file: string): string[] {
  const root = /^.*[\\/]node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/.exec(file)?.[0];
  const manifest = root && path.join(root, "package.json");
  if (!manifest || !existsSync(manifest)) return [];
  const content: unknown = JSON.parse(decodeText(readFileSync(manifest)));
  return ["dependencies", "peerDependencies"].flatMap((field) => Object.keys(getField(content, field) ?? {}));
}

/**
 * Whether a program is to get Pulumi's meaning. That decides its name and its config, so it is told from its files before
 * it runs: none imports Keelson, and one imports Pulumi or there is a project.
 */
export function isWrittenForPulumi(entry: string, hasProject: boolean): boolean {
  const [own, libraries, files] = [new Set<string>(), new Set<string>(), new Set([entry])];
  const note = (specifier: string, into: Set<string>): boolean => {
    const sdk = /^keelson(\/|$)/.test(specifier) ? "keelson" : specifier.startsWith("@pulumi/") ? "pulumi" : undefined;
    return sdk !== undefined && into.add(sdk).size > 0;
  };
  for (const file of files) {
    for (const [specifier, resolution] of Object.entries(resolveImports(file))) {
      if (note(specifier, own)) continue;
      const target = resolution?.file;
      if (target?.includes(`${path.sep}node_modules${path.sep}`))
        for (const name of [...dependenciesAround(target), ...Object.keys(resolveImports(target))])
          note(name, libraries);
      else if (target && /\.[cm]?[jt]sx?$/.test(target)) files.add(target);
    }
  }
  const found = own.size > 0 ? own : libraries;
  return !found.has("keelson") && (found.has("pulumi") || hasProject);
}
