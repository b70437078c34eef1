/** Something that a program takes from a server: a chart, or a file at a URL. */
export interface RemoteSource {
  /** The source's location, without credentials. */
  source: string;
  /** The version or the range that the program asks for. */
  requested?: string | undefined;
  /** Whether the request names one published version, whose content doesn't change. */
  exact?: boolean | undefined;
  /**
   * Whether `keelson lock` may miss the source, since it is declared inside `apply` or its location comes from another
   * resource.
   */
  late?: boolean | undefined;
}

export interface Download {
  content: Buffer;
  version?: string | undefined;
  /** The name of a signed chart's archive, and the text of its `.prov` file. */
  provenance?: { name: string; text: string } | undefined;
}

export interface RemoteRequest extends RemoteSource {
  /** @param version the one that the lock file names */
  download(version: string | undefined): Promise<Download>;
  /** Whether a copy in the cache will do. */
  suffices?(cached: Download): boolean;
  warn(message: string): void;
}

/** Stands between a program and its servers: the lock file, and the cache. */
export interface RemoteContent {
  /** Set while the lock file is being written, when only the places of sources matter. */
  readonly isRecording: boolean;
  /** Set if there is a lock file, or one is being written. Nothing may then be fetched past it. */
  readonly isLocking: boolean;
  fetch(request: RemoteRequest): Promise<Download>;
}
