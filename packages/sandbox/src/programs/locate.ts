import { execFile } from "node:child_process";
import { rm } from "node:fs/promises";
import { promisify } from "node:util";
import { SandboxError } from "../types";
import { cached, findIn, type Setting } from "./cache";
import { findConda, installFromConda } from "./conda";
import { downloadPrograms } from "./download";

export const DEFAULT_VERSION = "1.34.3";
const SERVERS = ["kube-apiserver", "kube-controller-manager", "kube-scheduler"] as const;
const PROGRAMS = ["etcd", ...SERVERS] as const;

export type Program = (typeof PROGRAMS)[number];
export type Programs = Record<Program, string>;

export function parseVersion(text: string | undefined): string | undefined {
  if (text === undefined || /^v?\d+\.\d+\.\d+$/.test(text)) return text?.replace(/^v/, "");
  throw new SandboxError(
    `${JSON.stringify(text)} is not a Kubernetes version. Give all three numbers, as in ${DEFAULT_VERSION}.`,
  );
}

/** Finds the control plane's programs, installing them if need be. */
export async function locatePrograms(wanted: string | undefined, setting: Setting): Promise<Programs> {
  const { KEELSON_ASSETS: assets, PATH } = setting.env;
  const own = allIn(assets || PATH);
  if (assets && !own) {
    const missing = PROGRAMS.filter((program) => !findIn(assets, program));
    throw new SandboxError(`KEELSON_ASSETS is ${assets}, which lacks ${missing.join(", ")}.`);
  }
  if (own) {
    const found = wanted && (await readVersion(own["kube-apiserver"]));
    if (found === wanted || found?.startsWith(`${wanted}.`)) return own;
    if (assets) throw new SandboxError(`KEELSON_ASSETS holds Kubernetes ${found}, but ${wanted} was asked for.`);
  }
  const version = !wanted || DEFAULT_VERSION.startsWith(`${wanted}.`) ? DEFAULT_VERSION : wanted;
  return allIn(
    await cached(`kubernetes-${version}`, PROGRAMS, setting, (prefix) => install(version, prefix, setting)),
  )!;
}

function allIn(directories: string | undefined): Programs | undefined {
  const entries = PROGRAMS.map((program) => [program, findIn(directories, program)]);
  return entries.every(([, path]) => path) ? (Object.fromEntries(entries) as Programs) : undefined;
}

async function readVersion(apiServer: string): Promise<string> {
  const { stdout } = await promisify(execFile)(apiServer, ["--version"]).catch(() => ({ stdout: "" }));
  return /\d+\.\d+\.\d+/.exec(stdout)?.[0] ?? "of an unknown version";
}

async function install(version: string, prefix: string, setting: Setting): Promise<void> {
  const conda = findConda(setting.env);
  // Without the last number, only conda-forge can tell which version is meant.
  const isExact = /^\d+\.\d+\.\d+$/.test(version);
  const routes = isExact ? [() => downloadPrograms(version, SERVERS, prefix, setting)] : [];
  if (conda)
    routes.unshift(() =>
      installFromConda(conda, [`kubernetes-server${isExact ? "==" : "="}${version}`, "etcd"], prefix, setting),
    );
  const failures: string[] = [];
  for (const route of routes) {
    try {
      return await route();
    } catch (error) {
      failures.push(`  ${(error as Error).message}`);
      await rm(prefix, { recursive: true, force: true });
    }
  }
  const remedy = `${conda ? "Check the version" : "Install micromamba"}, or set KEELSON_ASSETS to a directory with ${PROGRAMS.join(", ")}.`;
  throw new SandboxError([`Can't install Kubernetes ${version} for the sandbox.`, ...failures, remedy].join("\n"));
}
