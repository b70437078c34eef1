import { readdirSync, existsSync } from "node:fs";
import path from "node:path";
import { type ConfigValue, KeelsonError, type Settings, getField } from "@keelson/core";
import { readPulumiConfig, stackFolder } from "./config";
import { providerVariables } from "./defaults";
import { type Project, projectName } from "./project";

/** One stack of a program that gets Pulumi's meaning. */
export interface PulumiStack {
  stack: string;
  /** The settings of a program for Keelson, with the project's name and config. */
  settings(own: Settings): Settings;
  isKnownToPulumi: boolean;
  /** The file that the project names in place of tsconfig.json. */
  tsconfig: string | undefined;
}

function stacksOf(project: Project): string[] {
  const folder = stackFolder(project);
  return (existsSync(folder) ? readdirSync(folder) : []).flatMap(
    (name) => /^Pulumi\.(.+)\.(?:ya?ml|json)$/.exec(name)?.[1] ?? [],
  );
}

/** Chooses the stack. The choice of `pulumi stack select` is not read, so a project that has stacks needs `--stack`. */
function chooseStack(
  given: string | undefined,
  project: Project | undefined,
): { stack: string; organization?: string | undefined } {
  const chosen = given ?? (process.env.PULUMI_STACK || undefined);
  if (chosen === undefined) {
    const stacks = project ? stacksOf(project) : [];
    if (stacks.length === 0 || stacks.includes("default")) return { stack: "default" };
    throw new KeelsonError(`Choose a stack with --stack. The project has: ${stacks.join(", ")}.`);
  }
  const parts = chosen.split("/");
  if (project && parts.length === 3 && parts[1] !== projectName(project))
    throw new KeelsonError(`--stack names the project ${parts[1]}, and this is ${projectName(project)}.`);
  return { stack: parts.at(-1) ?? chosen, organization: parts.length > 1 ? parts[0] : undefined };
}

/** @param given `[organization/[project/]]stack` */
export function openPulumiStack(project: Project | undefined, given: string | undefined): PulumiStack {
  const { stack, organization } = chooseStack(given, project);
  const files =
    project &&
    readPulumiConfig(project, stack, organization ? `${organization}/${projectName(project)}/${stack}` : stack);
  const settings = (own: Settings): Settings => {
    const name = project ? projectName(project) : own.project;
    const config = (key: string): ConfigValue | undefined => {
      const variable = key.startsWith("kubernetes:")
        ? getField(providerVariables(), key.slice("kubernetes:".length))
        : undefined;
      // An override of a project's key may leave out the project's name. The overridden value is not decrypted.
      const short = key.startsWith(`${name}:`) ? own.config(key.slice(name.length + 1)) : undefined;
      const override = own.config(key) ?? short;
      if (override) return files?.isEncrypted(key) ? { ...override, secret: true } : override;
      return files?.get(key) ?? (variable === undefined ? undefined : { value: variable });
    };
    const missing = files?.unset.filter((key) => !config(key)) ?? [];
    if (missing.length > 0)
      throw new KeelsonError(
        `${project?.name} declares config that the stack doesn't set: ${missing.join(", ")}. Add it to ${files?.file}.`,
      );
    return {
      ...own,
      project: name,
      projectAliases: project ? [] : own.projectAliases,
      organization,
      rootDirectory: project?.root,
      config,
      configFile: files?.file,
      configKeys: () => [
        ...(own.configKeys?.() ?? []).map((key) => key.replace(`${own.project}:`, `${name}:`)),
        ...(files?.keys ?? []),
      ],
    };
  };
  const named = getField(getField(getField(project?.spelled, "runtime"), "options"), "tsconfig");
  const tsconfig = typeof named === "string" ? path.resolve(project!.root, named) : undefined;
  return { stack, settings, tsconfig, isKnownToPulumi: files?.isKnownToPulumi ?? false };
}
