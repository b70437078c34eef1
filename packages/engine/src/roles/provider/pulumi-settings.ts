import { type ConfigValue, PROVIDER_SETTINGS, providerSettingNote } from "@keelson/core";
import { DiagnosticError, option } from "../../model/errors";
import type { StackSettings } from "../../model/settings";
import type { Session } from "../../session/session";

// Pulumi configures its default provider through config. Ignoring such a setting would deploy to the wrong place, or
// deploy what was only to be rendered.

const describe = (key: string, { file }: ConfigValue): string => `The config value ${key}${file ? ` in ${file}` : ""}`;

const plain = ({ value }: ConfigValue): unknown =>
  /^(true|false)$/i.test(String(value)) ? /^t/i.test(String(value)) : value;

/** One setting of the default provider. */
export function defaultProviderSetting({ config }: Pick<Session, "config">, name: string): unknown {
  const found = config(`kubernetes:${name}`);
  return found && found.value !== "" ? plain(found) : undefined;
}

/** Refuses the settings that choose another cluster than the run's, and warns of those that have no effect. */
export function checkPulumiSettings({ config, connections: { home }, settings, owner, report }: Session): void {
  const { context, cluster } = home.cluster.target;
  for (const [name, actual] of Object.entries({
    context,
    cluster,
    namespace: home.namespace,
    kubeconfig: typeof settings.kubeconfig === "string" ? settings.kubeconfig : undefined,
  })) {
    const wanted = config(`kubernetes:${name}`);
    if (wanted?.value == null || wanted.value === actual) continue;
    const flag = name === "cluster" ? "context" : name;
    const pin = name === "kubeconfig" ? "" : `, or put ${flag} at the top level of keelson.${owner.stack}.yaml`;
    const clash =
      name === "kubeconfig" ? "" : `: it says ${JSON.stringify(wanted.value)}, and this run has "${actual}"`;
    throw new DiagnosticError(
      "settings",
      `${describe(`kubernetes:${name}`, wanted)} is not supported by Keelson${clash}.`,
      `Pass ${option(flag as keyof StackSettings)}${pin}.`,
    );
  }
  for (const name of PROVIDER_SETTINGS) {
    const note = providerSettingNote(name, defaultProviderSetting({ config }, name));
    if (note) report.warn("no-effect", undefined, note);
  }
  for (const name of ["clusterIdentifier", "skipUpdateUnreachable"]) {
    const found = config(`kubernetes:${name}`);
    if (found && plain(found) !== false)
      report.warn(
        "no-effect",
        undefined,
        `${describe(`kubernetes:${name}`, found)} has no effect on the cluster that holds the state.`,
      );
  }
}

/** The setting, if there is one, that demands a Provider for every resource. */
export function providerDemand({ config }: Session): string | undefined {
  const strict = config("kubernetes:strictMode");
  if (strict?.value != null && plain(strict) !== false) return describe("kubernetes:strictMode", strict);
  const disabled = config("pulumi:disable-default-providers");
  const covered = disabled && /\bkubernetes\b|\*/.test(JSON.stringify(disabled.value));
  return covered ? describe("pulumi:disable-default-providers", disabled) : undefined;
}
