/** A config value as text or, for a secret or a long value, as its keyed digest. */
export type RecordedValue = string | { digest: string };

/** The config that a program has read, by key. */
export type RecordedConfig = Record<string, RecordedValue>;

/** The commit and the config of a stack's latest `up` or rollback. */
export interface RunningVersion {
  commit?: string | undefined;
  /** Whether files differed from the commit, or were untracked. */
  dirty?: boolean | undefined;
  /** The host and path of the Git remote. */
  repository?: string | undefined;
  /** The program's folder in the repository. */
  directory?: string | undefined;
  config: RecordedConfig;
  /** The keys of `config` that travel with a promotion. */
  promote: string[];
  /** False if that run failed, is still going, or covered only some targets. */
  ok: boolean;
}

/** A commit that a stack has run successfully, with its values of the `promote` keys. */
export interface ProvenVersion {
  commit: string;
  config: RecordedConfig;
  /** The stack's latest revision at the time. */
  revision: number;
}

export const promotedConfig = ({ config, promote }: Pick<RunningVersion, "config" | "promote">): RecordedConfig =>
  Object.fromEntries(Object.entries(config).filter(([key]) => promote.includes(key)));
