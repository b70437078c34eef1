import type { ApiVersionHistory, History, VersionChanges } from "@keelson/schema";
import type { Terminal } from "../../terminal";

type Colors = Terminal["colors"];

function describeLifetime({ since, removed, successor }: ApiVersionHistory): string {
  const start = `since ${since ?? "1.10 or earlier"}`;
  if (!removed) return start;
  return `${start}, removed in ${removed}; ${successor ? `use ${successor}` : "no successor"}`;
}

function versionLines(changes: VersionChanges, colors: Colors): string[] {
  const counted = [
    { sign: "+", paths: changes.added, paint: colors.green },
    { sign: "-", paths: changes.removed, paint: colors.red },
    { sign: "~", paths: changes.described, paint: colors.yellow },
  ].filter(({ paths }) => paths.length > 0);
  const redefined = [
    ...changes.retyped.map(({ path, from, to }) => `${path}  ${from} → ${to}`),
    ...changes.nowRequired.map((path) => `${path}  now required`),
    ...changes.nowOptional.map((path) => `${path}  now optional`),
  ];
  const badge = counted.map(({ sign, paths, paint }) => paint(`${sign}${paths.length}`)).join(" ");
  return [
    `${colors.bold(changes.version)}  ${badge || (redefined.length > 0 ? "" : colors.dim("no changes"))}`.trimEnd(),
    ...counted.flatMap(({ sign, paths, paint }) => paths.map((path) => `  ${paint(sign)} ${path}`)),
    ...redefined.map((line) => `  ${colors.magenta("!")} ${line}`),
  ];
}

/** A kind's API versions, then each Kubernetes version's changes under a badge. */
export function renderHistory(history: History, { colors }: Terminal): string {
  const width = Math.max(...history.apiVersions.map(({ apiVersion }) => apiVersion.length));
  const sections = [
    [
      colors.bold(`${history.kind} (${history.apiVersion})`),
      ...history.apiVersions.map((version) => `  ${version.apiVersion.padEnd(width)}  ${describeLifetime(version)}`),
    ],
    ...history.releases.map((changes) => versionLines(changes, colors)),
    [
      history.releases.length > 0
        ? colors.dim("+ added   - removed   ~ described anew   ! type or requirement changed")
        : `No Kubernetes version in this range has an earlier ${history.apiVersion} ${history.kind} to be compared with.`,
    ],
  ];
  return sections.map((lines) => lines.join("\n")).join("\n\n");
}
