export interface Credential {
  authorization?: string | undefined;
  cert?: string | undefined;
  key?: string | undefined;
  /** When the credential expires, in epoch milliseconds. */
  expires?: number | undefined;
}
