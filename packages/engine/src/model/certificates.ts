/** A certificate that a stack has made with `tls`. */
export interface Certificate {
  urn: string;
  kind: string;
  name: string;
  /** When it ends, in ISO 8601. */
  ends: string;
  /** From when on `up` renews it. */
  renews: string;
}
