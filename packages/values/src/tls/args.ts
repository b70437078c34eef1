import type { Input } from "@keelson/core";

type Optional<T> = Input<T | undefined>;

/** The arguments of PrivateKey. */
export interface PrivateKeyArgs {
  /** `RSA`, `ECDSA` or `ED25519`. */
  algorithm: Input<string>;
  /** @default 2048 */
  rsaBits?: Optional<number>;
  /** `P224`, `P256`, `P384` or `P521`. Few clients take a certificate for the default. @default "P224" */
  ecdsaCurve?: Optional<string>;
}

/** Whom a certificate is for. */
export interface Subject {
  commonName?: Optional<string>;
  country?: Optional<string>;
  emailAddress?: Optional<string>;
  locality?: Optional<string>;
  organization?: Optional<string>;
  organizationalUnit?: Optional<string>;
  postalCode?: Optional<string>;
  province?: Optional<string>;
  serialNumber?: Optional<string>;
  streetAddresses?: Optional<Input<string>[]>;
}

/** The arguments of CertRequest. */
export interface CertRequestArgs {
  privateKeyPem: Input<string>;
  subject?: Optional<Subject>;
  dnsNames?: Optional<Input<string>[]>;
  ipAddresses?: Optional<Input<string>[]>;
  uris?: Optional<Input<string>[]>;
}

/** What the arguments of both kinds of certificate have in common. */
export interface CertificateArgs {
  /** Key usages such as `digital_signature`, `key_encipherment` and `cert_signing`, and extended ones such as `server_auth`. */
  allowedUses: Input<Input<string>[]>;
  validityPeriodHours: Input<number>;
  /** How many hours before its expiry a run renews the certificate. @default 0 */
  earlyRenewalHours?: Optional<number>;
  /** @default false */
  isCaCertificate?: Optional<boolean>;
  /** How many authorities may stand below this one. @default any number */
  maxPathLength?: Optional<number>;
  /** Adds a subject key identifier. An authority always has one. @default false */
  setSubjectKeyId?: Optional<boolean>;
}

/** The arguments of SelfSignedCert. */
export interface SelfSignedCertArgs extends CertRequestArgs, CertificateArgs {
  /** @default false */
  setAuthorityKeyId?: Optional<boolean>;
}

/** The arguments of LocallySignedCert. */
export interface LocallySignedCertArgs extends CertificateArgs {
  certRequestPem: Input<string>;
  caCertPem: Input<string>;
  caPrivateKeyPem: Input<string>;
}
