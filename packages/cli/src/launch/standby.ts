import { once } from "node:events";
import { createSecureContext } from "node:tls";

/** Set for a process that `up --watch` has started ahead of the next save. */
export const STANDBY = "KEELSON_STANDBY";

/** Loads what any run needs, and nothing of the user's. Resolves once it is told to go. */
export async function standBy(): Promise<void> {
  delete process.env[STANDBY];
  const leave = (): never => process.exit(0);
  process.once("disconnect", leave);
  const [{ preloadCompiler }, { builtInKinds }] = await Promise.all([
    import("@keelson/program"),
    import("@keelson/schema"),
  ]);
  builtInKinds();
  // The first of these parses Node's root certificates.
  createSecureContext();
  const told = once(process, "message");
  preloadCompiler();
  await told;
  process.off("disconnect", leave);
}
