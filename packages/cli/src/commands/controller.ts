import type { KubeObject } from "@keelson/cluster";
import {
  DEFAULT_NAMESPACE,
  type Installation,
  STACK_NAME,
  controllerManifests,
  loadController,
  readBundle,
} from "@keelson/controller";
import { KeelsonError, stringifyJson } from "@keelson/core";
import { CustomResource } from "@keelson/kinds";
import { SHARD_NAME, runProgram } from "@keelson/program";
import { type Flags, type LoadedStack, chooseCluster, execute } from "@keelson/runner";
import { mayAsk } from "../confirm";
import type { Context } from "../context";
import { interruption } from "../interruption";
import { printManifests } from "./render";
import { type Typed, exitCodeFor, showRun } from "./show-run";

interface ControllerFlags extends Flags {
  shard?: string;
  watchNamespace?: string[];
  serviceAccount?: string[];
  image?: string;
  replicas?: number;
  port?: number;
}

const NAMESPACE_NAME = /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/;

function checkNames(flag: string, names: string | readonly string[] | undefined, pattern: RegExp, most: number): void {
  const bad = [names ?? []].flat().find((name) => !pattern.test(name));
  if (bad !== undefined)
    throw new KeelsonError(
      `${flag} ${JSON.stringify(bad)} won't do: give one name, of up to ${most} lower-case letters, digits and "-".`,
    );
}

function toInstallation(flags: ControllerFlags): Installation {
  const {
    namespace = DEFAULT_NAMESPACE,
    shard,
    stack = shard ?? "default",
    watchNamespace,
    serviceAccount,
    image,
    replicas,
  } = flags;
  checkNames("--namespace", namespace, NAMESPACE_NAME, 63);
  checkNames("--watch-namespace", watchNamespace, NAMESPACE_NAME, 63);
  checkNames("--service-account", serviceAccount, /^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$/, 253);
  checkNames("--shard", shard, SHARD_NAME, 30);
  checkNames("--stack", stack, SHARD_NAME, 30);
  return { namespace, stack, shard, image, replicas, watchNamespaces: watchNamespace, serviceAccounts: serviceAccount };
}

/** The program of an installation. The pods start once their account has its rights. */
function declare(manifests: readonly KubeObject[]): void {
  const resource = (manifest: KubeObject, dependsOn: CustomResource[] = []): CustomResource => {
    const { name, namespace } = manifest.metadata;
    return new CustomResource(namespace ? `${namespace}/${name}` : name, manifest as never, { dependsOn });
  };
  resource(
    manifests.at(-1)!,
    manifests.slice(0, -1).map((one) => resource(one)),
  );
}

/** Runs a command on the stack that an installation is. Resolves to whether it has succeeded. */
async function runOnInstallation(
  command: "up" | "destroy",
  context: Context,
  flags: ControllerFlags,
): Promise<boolean> {
  const installation = toInstallation(flags);
  const { namespace, stack } = installation;
  const request: Typed = {
    command,
    operands: [],
    options: { ...flags, namespace: undefined, moved: true },
    mayAsk: mayAsk(flags),
  };
  const program = (): void => declare(controllerManifests(installation, readBundle()));
  const loaded: LoadedStack = {
    ...{ request, name: STACK_NAME, stack, pins: { namespace, stateNamespace: namespace, keepRevisions: 3 } },
    cluster: await chooseCluster(flags, context.terminal.err),
    load:
      command === "up" ? (redactor) => runProgram({ name: STACK_NAME, stack, program }, false, redactor) : undefined,
  };
  const result = await showRun(context, request, (listener) => execute(loaded, listener));
  context.exitCode = exitCodeFor(result);
  if (flags.json) context.terminal.out(stringifyJson(result, 2));
  return result.ok;
}

export async function install(context: Context, flags: ControllerFlags): Promise<void> {
  if (!(await runOnInstallation("up", context, flags)) || flags.json) return;
  const setting = `reconcile: { mode: repair, serviceAccount: ${flags.serviceAccount?.[0] ?? "deployer"}${flags.shard ? `, shard: ${flags.shard}` : ""} }`;
  context.terminal.out(`\nA stack opts in with this line in its settings, at its next up:\n  ${setting}`);
  if (flags.sandbox)
    context.terminal.out("The sandbox runs no container. Use `keelson controller run --sandbox` there.");
}

export async function uninstall(context: Context, flags: ControllerFlags): Promise<void> {
  await runOnInstallation("destroy", context, flags);
}

export async function render(context: Context, flags: ControllerFlags): Promise<void> {
  const installation = toInstallation(flags);
  // `install` gets its namespace with its state. One that the user has named may hold other things.
  const namespace = flags.namespace
    ? []
    : [{ apiVersion: "v1", kind: "Namespace", metadata: { name: installation.namespace } }];
  const objects = [...namespace, ...controllerManifests(installation, readBundle())];
  if (flags.json) context.terminal.out(stringifyJson({ ok: true, objects }, 2));
  else await printManifests(objects, context);
}

export async function run({ terminal }: Context, flags: ControllerFlags): Promise<void> {
  const scope = toInstallation(flags);
  const cluster = await chooseCluster(flags, terminal.err);
  const { signal } = interruption(() => {});
  await (await loadController()).run({ ...scope, ...cluster, signal, host: "127.0.0.1", port: flags.port ?? 0 });
}
