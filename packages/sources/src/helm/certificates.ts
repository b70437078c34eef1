import { X509Certificate, createPrivateKey } from "node:crypto";
import type { Certificate } from "./random-calls";

/** What a deployed object has in a certificate's place may be anything. */
function holds(test: () => boolean): boolean {
  try {
    return test();
  } catch {
    return false;
  }
}

/** A certificate is not kept in the last tenth of its life, so that an upgrade doesn't leave it to expire. */
const USABLE_LIFE = 0.9;

/** Whether an earlier certificate can stand in for a new one: it is for the same names, and is not about to expire. */
export function canStandIn(earlier: Certificate, fresh: Certificate): boolean {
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
