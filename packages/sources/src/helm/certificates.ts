import { X509Certificate, createPrivateKey } from "node:crypto";
import type { Certificate } from "./random-calls";

/** Runs a test, and takes an exception for false. A deployed object may have anything in a certificate's place. */
function holds(test: () => boolean): boolean {
  try {
    return test();
  } catch {
    return false;
  }
}

/** The share of its life for which a certificate is kept, so that an upgrade doesn't leave it to expire. */
const USABLE_LIFE = 0.9;

/**
 * Whether an earlier certificate can be reused in place of a new one: it is for the same names, and is not about to
 * expire.
 */
export function isReusable(earlier: Certificate, fresh: Certificate): boolean {
  return holds(() => {
    const [old, wanted] = [new X509Certificate(earlier.Cert), new X509Certificate(fresh.Cert)];
    const [from, to] = [Date.parse(old.validFrom), Date.parse(old.validTo)];
    const names = ({ subject, subjectAltName = "" }: X509Certificate): string =>
      [subject, ...subjectAltName.split(", ").sort()].join();
    return names(old) === names(wanted) && Date.now() < from + (to - from) * USABLE_LIFE;
  });
}

export const hasOwnKey = ({ Cert, Key }: Certificate): boolean =>
  holds(() => new X509Certificate(Cert).checkPrivateKey(createPrivateKey(Key)));

export const isSignedBy = ({ Cert }: Certificate, issuer: string): boolean =>
  holds(() => new X509Certificate(Cert).verify(new X509Certificate(issuer).publicKey));
