export { startSandbox } from "./private";
export { ensureSandbox, sandboxStatus, stopSandbox } from "./shared";
export { SandboxError, type Sandbox, type SandboxOptions, type SharedSandbox } from "./types";
