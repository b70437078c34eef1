import { realpathSync } from "node:fs";
import path from "node:path";
import { type InheritedResource, KeelsonError, formatLocation } from "@keelson/core";
import { listSome } from "@keelson/engine";
import { type ModuleAliases, entryPoint, findPulumiFile, nearestModule, resolveImports } from "@keelson/program";
import type * as Pulumi from "@keelson/pulumi";

type PulumiProject = ReturnType<typeof Pulumi.findProject>;

/** Loads the package `pulumi`. It is an entry point of the build, so that only a program that needs it loads it. */
export const pulumi = (): typeof Pulumi => entryPoint("pulumi") as typeof Pulumi;

const importsKeelson = (file: string): boolean =>
  Object.keys(resolveImports(file)).some((name) => /^keelson(\/|$)/.test(name));

/** The file that Pulumi would run in a folder, unless the usual file there is a program for Keelson. */
export function pulumiEntryIn(folder: string, usual: string | undefined): string | undefined {
  if (
    !findPulumiFile(folder, "Pulumi") ||
    (usual && (importsKeelson(usual) || !pulumi().isWrittenForPulumi(path.resolve(usual), true)))
  )
    return undefined;
  const project = pulumi().findProject(path.resolve(folder));
  return project && path.relative(".", pulumi().projectEntry(project).file);
}

/** For a program that is to get Pulumi's meaning: its project, if it has one, and the folder that Pulumi would run it in. */
export function findPulumiProject(file: string): { project: PulumiProject; folder: string } | undefined {
  if (importsKeelson(file) || !pulumi().isWrittenForPulumi(file, true)) return undefined;
  const { findProject, isWrittenForPulumi, projectEntry } = pulumi();
  const project = findProject(path.dirname(file)) ?? findProject(process.cwd());
  const entry = project && projectEntry(project);
  if (entry && realpathSync(entry.file) === realpathSync(file)) return { project, folder: entry.folder };
  if (!isWrittenForPulumi(file, false)) return undefined;
  // Under the project's name, this file would prune all that the project's own program has deployed.
  if (entry)
    throw new KeelsonError(
      `${project.name} runs ${formatLocation(entry)}, not ${formatLocation({ file })}. Name no file, or give this one a Pulumi.yaml of its own.`,
    );
  return { project: undefined, folder: process.cwd() };
}

let modules: Map<string, object> | undefined;

/** Pulumi's packages as Keelson's, for the program and its libraries. */
export function pulumiAliases({ esModulesToo }: { esModulesToo: boolean }): ModuleAliases {
  const all = (): Map<string, object> => (modules ??= pulumi().pulumiModules(entryPoint("index")));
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
