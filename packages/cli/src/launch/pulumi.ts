import { existsSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { type InheritedResource, KeelsonError, formatLocation } from "@keelson/core";
import { listSome } from "@keelson/engine";
import { type StandIns, nearestModule, resolveImports } from "@keelson/program";
import type * as Pulumi from "@keelson/pulumi";

/** It is an entry point of the build, so that a program's `require` can load it, and no other program does. */
export const pulumi = (): typeof Pulumi => createRequire(__filename)("./pulumi.js") as typeof Pulumi;

const importsKeelson = (file: string): boolean =>
  Object.keys(resolveImports(file)).some((name) => /^keelson(\/|$)/.test(name));

const isProjectFolder = (folder: string): boolean =>
  ["yaml", "yml", "json"].some((ending) => existsSync(path.join(folder, `Pulumi.${ending}`)));

/** The file that Pulumi would run in a folder, unless the usual file there is a program for Keelson. */
export function pulumiEntryIn(folder: string, usual: string | undefined): string | undefined {
  if (
    !isProjectFolder(folder) ||
    (usual && (importsKeelson(usual) || !pulumi().isWrittenForPulumi(path.resolve(usual), true)))
  )
    return undefined;
  const project = pulumi().findProject(path.resolve(folder));
  return project && path.relative(".", pulumi().projectEntry(project).file);
}

/** The flags that name files, which stay relative to where the command was typed. */
const PATH_FLAGS = ["kubeconfig", "savePlan", "plan", "fromPulumi", "out"];

function enterFolder(folder: string, flags: Record<string, unknown>): void {
  if (path.resolve(folder) === process.cwd()) return;
  for (const name of PATH_FLAGS)
    if (typeof flags[name] === "string" && !(name === "fromPulumi" && flags[name] === "none"))
      flags[name] = path.resolve(flags[name]);
  const { KUBECONFIG } = process.env;
  if (KUBECONFIG)
    process.env.KUBECONFIG = KUBECONFIG.split(path.delimiter)
      .map((one) => one && path.resolve(one))
      .join(path.delimiter);
  process.chdir(folder);
}

/** For a program that is to get Pulumi's meaning: its stack. The process then moves to the folder that Pulumi would run it in. */
export function enterPulumiProject(file: string, flags: { stack?: string }): Pulumi.PulumiStack | undefined {
  if (importsKeelson(file) || !pulumi().isWrittenForPulumi(file, true)) return undefined;
  const { findProject, isWrittenForPulumi, openPulumiStack, projectEntry } = pulumi();
  const project = findProject(path.dirname(file)) ?? findProject(process.cwd());
  const entry = project && projectEntry(project);
  if (entry && realpathSync(entry.file) === realpathSync(file)) {
    enterFolder(entry.folder, flags);
    return openPulumiStack(project, flags.stack);
  }
  if (!isWrittenForPulumi(file, false)) return undefined;
  // Under the project's name, it would prune all that the project's own program has deployed.
  if (entry)
    throw new KeelsonError(
      `${project.name} runs ${formatLocation(entry)}, not ${formatLocation({ file })}. Name no file, or give this one a Pulumi.yaml of its own.`,
    );
  return openPulumiStack(undefined, flags.stack);
}

/** Pulumi's packages as Keelson's, for the program and its libraries. */
export function pulumiStandIns(sdk: object, { esModulesToo }: { esModulesToo: boolean }): StandIns {
  let modules: Map<string, object> | undefined;
  const all = (): Map<string, object> => (modules ??= pulumi().pulumiModules(sdk));
  if (esModulesToo) pulumi().redirectEsImports(all());
  return (specifier) =>
    specifier.startsWith("@pulumi/") && !specifier.endsWith(".json") ? nearestModule(all(), specifier) : undefined;
}

/** @param own the names that the export must have, if the program is the very one that Pulumi ran */
export function readTakeover(
  file: string,
  own: { project: string; stack: string } | undefined,
): { inherited: InheritedResource[]; warnings: string[] } {
  const { resources, others, project, stack } = pulumi().readExport(file);
  if (own && (own.project !== project || own.stack !== stack))
    throw new KeelsonError(
      `${file} is an export of ${project}/${stack}, and this is ${own.project}/${own.stack}. Check --stack.`,
    );
  const retirement =
    others.length > 0
      ? `These are of other providers, and stay in Pulumi:${listSome(others, 50)}\nDrop the rest from its state with \`pulumi state delete\` before it runs again, or it deletes them.`
      : "Once this has been deployed, retire the stack in Pulumi with `pulumi stack rm --force --preserve-config`. Until then, `pulumi up` and `pulumi destroy` still act on its objects.";
  return { inherited: resources, warnings: [retirement] };
}
