import { KeelsonError } from "@keelson/core";
import type { RunOptions } from "./model/settings";

const PLANNING = ["preview", "up", "rollback"];
const TARGETED = [...PLANNING, "destroy", "status"];

/** The option only permits something, or changes how a run goes about it. A method that has no use for it passes over it. */
const ANY = undefined;

/** The methods of `Stack` that take each option. */
const METHODS: Record<keyof RunOptions, string[] | typeof ANY> = {
  targets: TARGETED,
  exclude: TARGETED,
  replace: PLANNING,
  expectNoChanges: PLANNING,
  plan: ["preview", "up"],
  savePlan: ["preview"],
  ttl: ["preview", "up"],
  atomic: ["preview", "up"],
  expired: ["destroy"],
  ...{ signal: ANY, confirm: ANY, message: ANY, showSecrets: ANY, maxDeletes: ANY, verify: ANY },
  ...{ adopt: ANY, forceConflicts: ANY, removeAdditions: ANY, allowDataLoss: ANY, skipPreview: ANY, skipAwait: ANY },
  ...{ moved: ANY, timeout: ANY, patience: ANY, lockTimeout: ANY, parallel: ANY },
};

const SETTINGS = ["name", "stack", "kubeconfig", "context", "namespace", "stateNamespace", "keepRevisions"].concat(
  "onEvent",
  "signal",
  "program",
  "config",
  "lockFile",
  "policies",
  "exemptions",
);

const given = (fields: object): [string, unknown][] =>
  Object.entries(fields).filter(([, value]) => value !== undefined);

/** Refuses what a method would otherwise pass over, and so act on more than was meant, or on something else. */
export function checkOptions(method: string, settings: object, options: RunOptions): void {
  for (const [name, value] of given(settings)) {
    if (!SETTINGS.includes(name))
      throw new KeelsonError(`A Stack has no option ${name}. It takes ${SETTINGS.join(", ")}.`);
    // An unset variable must not mean the current context, or the default namespace.
    if (value === "") throw new KeelsonError(`The Stack's ${name} is empty. Give it a value, or leave it out.`);
  }
  for (const [name, value] of given(options)) {
    const methods = Object.hasOwn(METHODS, name) ? METHODS[name as keyof RunOptions] : [];
    if (methods && !methods.includes(method) && (value !== false || methods.length === 0))
      throw new KeelsonError(`${method}() has no option ${name}. Leave it out.`);
    if (methods && (value === "" || (name === "targets" && (value as unknown[] | null)?.length === 0)))
      throw new KeelsonError(`The option ${name} is empty. Give it a value, or leave it out.`);
  }
}
