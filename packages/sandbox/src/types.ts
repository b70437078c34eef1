/** How to start a sandbox. */
export interface SandboxOptions {
  /** The Kubernetes version, such as `1.30.3`. @default that of the programs in `KEELSON_ASSETS` or on the PATH, else 1.34.3 */
  version?: string | undefined;
  /**
   * For a copy of another cluster: no webhook is called, pods run on any node, and `version` may lack its last number.
   * @internal
   */
  forCopy?: boolean | undefined;
  /** Receives a line of text for each step of installing and starting. */
  onProgress?: ((text: string) => void) | undefined;
}

/** A real control plane on loopback, with a simulated node. It ends with the process that started it. */
export interface Sandbox {
  /** The path of a kubeconfig with an administrator's permissions. */
  readonly kubeconfig: string;
  /** The API server's URL. */
  readonly server: string;
  /** The Kubernetes version. */
  readonly version: string;
  /** Ends the sandbox's processes and deletes its data. */
  stop(): Promise<void>;
  /**
   * Kills the API server, and resolves once a new one is ready at the same address.
   * @internal
   */
  restartApiServer(): Promise<void>;
}

/** The user's sandbox, which keeps running between commands. */
export interface SharedSandbox extends Pick<Sandbox, "kubeconfig" | "server" | "version"> {
  /** The process that supervises the sandbox. */
  readonly pid: number;
  /** When the sandbox started, as an ISO 8601 time. */
  readonly startedAt: string;
}

/** The sandbox could not be installed, started or stopped. */
export class SandboxError extends Error {
  override readonly name = "SandboxError";
}
