import type { JsonObject } from "../json";
import { Expression, literal } from "./literal";
import { replaceSecretValues } from "./secret-values";
import { claimName, pascalCase, quote } from "./syntax";

/** A release as Helm has it on record. */
export interface ImportedRelease {
  name: string;
  namespace: string;
  chart: string;
  version: string;
  values: JsonObject;
  /** The values in the release's Secrets. */
  secrets: string[];
  /** A repository's URL, an `oci://` reference, an archive's URL or a path. */
  source: string | undefined;
}

/** A config value that the program needs. */
export interface NeededSetting {
  key: string;
  release: string;
  /** The setting's path in the release's values. Absent for the chart's source. */
  path?: (string | number)[];
}

/** The arguments that lead to a chart of this name. */
export function chartArguments(source: string, name: string): JsonObject {
  const location = source.replace(/(?<=.)\/+$/, "");
  if (location.startsWith("oci://")) {
    const isChart =
      location.split("/").length > 3 &&
      location
        .split("/")
        .at(-1)
        ?.replace(/[:@].*/, "") === name;
    return { chart: isChart ? location : `${location}/${name}` };
  }
  const isRepository = /^https?:\/\//i.test(location) && !/\.(tgz|tar\.gz)$/.test(location);
  return isRepository ? { chart: name, repositoryOpts: { repo: location } } : { chart: location };
}

/** A program that declares these releases. It holds no value that looks secret. */
export function programForReleases(
  releases: readonly ImportedRelease[],
  stackName: string,
): { text: string; settings: NeededSetting[] } {
  const settings: NeededSetting[] = [];
  const taken = new Set<string>();
  const keyFor = (...parts: (string | number)[]): string =>
    claimName(
      pascalCase(parts.join(" ")).replace(/^./, (first) => first.toLowerCase()),
      taken,
    );
  const read = (method: string, key: string): Expression => new Expression(`config.${method}(${quote(key)})`);

  const statements = releases.map(({ name, namespace, chart, version, values, secrets, source }) => {
    const need = (method: string, key: string, path?: NeededSetting["path"]): Expression => {
      settings.push({ key, release: name, ...(path && { path }) });
      return read(method, key);
    };
    const { chart: reference, repositoryOpts } = source
      ? chartArguments(source, chart)
      : { chart: need("require", keyFor(name, "chart")), repositoryOpts: { repo: read("get", keyFor(name, "repo")) } };
    const open = replaceSecretValues(values, secrets, (path, value) =>
      need(typeof value === "number" ? "requireSecretNumber" : "requireSecret", keyFor(name, ...path), path),
    );
    const head = `new helm.v4.Chart(${quote(name)}`;
    const args = {
      chart: reference,
      version,
      repositoryOpts,
      namespace,
      values: Object.keys(values).length > 0 ? open : undefined,
    };
    return `${head}, ${literal(args, head.length + 4)});`;
  });
  const hasConfig = settings.length > 0;
  const parts = [
    `import { ${hasConfig ? "Config, " : ""}helm, run } from "keelson";`,
    ...(hasConfig ? ["const config = new Config();"] : []),
    ...statements,
    `run({ name: ${quote(stackName)} });`,
  ];
  return { text: parts.join("\n\n"), settings };
}
