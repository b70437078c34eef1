import { homedir } from "node:os";
import { join, resolve } from "node:path";

/** Where the shared sandbox keeps its data. */
export function stateDirectory(): string {
  const { KEELSON_HOME, XDG_STATE_HOME } = process.env;
  return resolve(KEELSON_HOME || join(XDG_STATE_HOME || join(homedir(), ".local", "state"), "keelson"), "sandbox");
}

/** Where installed programs are kept. */
export function cacheDirectory(env: NodeJS.ProcessEnv): string {
  return resolve(env.XDG_CACHE_HOME || join(homedir(), ".cache"), "keelson", "programs");
}
