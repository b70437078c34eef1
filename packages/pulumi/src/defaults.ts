import { type ConfigValue, type Defaults, type Fields, type Graph, KeelsonError, getPath } from "@keelson/core";

/** The provider's settings that Pulumi also takes from variables. */
const VARIABLES: Record<string, string> = {
  enableServerSideApply: "PULUMI_K8S_ENABLE_SERVER_SIDE_APPLY",
  enablePatchForce: "PULUMI_K8S_ENABLE_PATCH_FORCE",
  upsertExistingObjects: "PULUMI_K8S_UPSERT_EXISTING_OBJECTS",
  skipUpdateUnreachable: "PULUMI_K8S_SKIP_UPDATE_UNREACHABLE",
};

const flagIn = (variable: string): boolean | undefined =>
  process.env[variable] ? /^(1|t|true)$/i.test(process.env[variable]) : undefined;

export function providerVariables(): Fields {
  return Object.fromEntries(
    Object.entries(VARIABLES).flatMap(([name, variable]) =>
      flagIn(variable) === undefined ? [] : [[name, flagIn(variable)]],
    ),
  );
}

function namesAutomatically(setting: ConfigValue | undefined): boolean {
  const all: unknown = typeof setting?.value === "string" ? JSON.parse(setting.value) : setting?.value;
  const chosen = (getPath(all, ["providers", "kubernetes"]) ?? all ?? {}) as Fields;
  const { mode = "default", pattern, resources } = chosen;
  if (!pattern && !resources && (mode === "default" || mode === "verbatim")) return mode === "default";
  throw new KeelsonError(
    "Of the config pulumi:autonaming, Keelson knows only the modes default and verbatim. Remove it, and set metadata.name where the name matters.",
  );
}

/** The defaults in which Pulumi differs from Keelson. */
function pulumiDefaults(config: (key: string) => ConfigValue | undefined): Defaults {
  const byType: Record<string, Fields> = {
    // The config of the default provider says nothing about the others.
    "pulumi:providers:kubernetes": {
      ...providerVariables(),
      ownNamespace: config("kubernetes:namespace") !== undefined,
    },
    "kubernetes:helm.sh/v3:Chart": { alwaysInstall: true },
    "kubernetes:helm.sh/v4:Chart": { alwaysInstall: true },
    "kubernetes:helm.sh/v3:Release": { allowNullValues: true },
    "kubernetes:kustomize:Directory": { enableHelm: flagIn("PULUMI_K8S_KUSTOMIZE_HELM") },
  };
  return {
    options: { autoName: namesAutomatically(config("pulumi:autonaming")) },
    args: (type) => byType[type],
    prefixedNames: true,
    missingIsUndefined: true,
  };
}

export function givePulumiMeaning(graph: Graph): void {
  graph.defaults = pulumiDefaults(graph.settings.config);
  // Pulumi waits for a custom resource only if an annotation asks it to.
  if (!flagIn("PULUMI_K8S_AWAIT_ALL")) graph.readinessRules.set("*", () => true);
}
