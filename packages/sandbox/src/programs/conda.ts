import { execFile } from "node:child_process";
import { basename } from "node:path";
import { promisify } from "node:util";
import { SandboxError } from "../types";
import { findIn, type Setting } from "./cache";

export function findConda(env: NodeJS.ProcessEnv): string | undefined {
  const onPath = ["micromamba", "mamba", "conda"].map((name) => findIn(env.PATH, name)).find(Boolean);
  // A shell that conda has set up has conda as a function, and names the program in these variables.
  return onPath ?? (env.MAMBA_EXE || env.CONDA_EXE || undefined);
}

export async function installFromConda(
  conda: string,
  packages: string[],
  prefix: string,
  setting: Setting,
): Promise<void> {
  const activity = `Installing ${packages.join(" and ")} from conda-forge with ${basename(conda)}`;
  const started = Date.now();
  setting.onProgress(activity);
  const ticker = setInterval(
    () => setting.onProgress(`${activity} (${Math.round((Date.now() - started) / 1000)} s)`),
    5_000,
  );
  try {
    const args = ["create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "-c", "conda-forge"];
    await promisify(execFile)(conda, [...args, ...packages], { env: setting.env, maxBuffer: 1 << 26 });
  } catch (error) {
    const { stderr, message } = error as Error & { stderr?: string };
    const complaint = (stderr || message).replace(/\s+/g, " ").trim().slice(-400);
    throw new SandboxError(`${basename(conda)} could not install ${packages.join(" and ")}: ${complaint}`);
  } finally {
    clearInterval(ticker);
  }
}
