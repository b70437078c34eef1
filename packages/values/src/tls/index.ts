import { type Input, type Output, type ResourceOptions, type Unwrap, hasType, output, unsecret } from "@keelson/core";
import { IdleProvider, type ValueOptions, ValueResource } from "../value-resource";
import type { CertRequestArgs, LocallySignedCertArgs, PrivateKeyArgs, SelfSignedCertArgs, Subject } from "./args";
import type { PublicKey } from "./keys";
import * as makers from "./makers";

export type * from "./args";

/** A private key. Its private forms are secret. */
export class PrivateKey extends ValueResource {
  declare readonly privateKeyPem: Output<string>;
  declare readonly privateKeyPemPkcs8: Output<string>;
  declare readonly privateKeyOpenssh: Output<string>;
  declare readonly publicKeyPem: Output<string>;
  declare readonly publicKeyOpenssh: Output<string>;
  declare readonly publicKeyFingerprintMd5: Output<string>;
  declare readonly publicKeyFingerprintSha256: Output<string>;
  declare readonly algorithm: Output<string>;
  declare readonly ecdsaCurve: Output<string>;
  declare readonly rsaBits: Output<number>;

  constructor(name: string, args: PrivateKeyArgs, opts?: ValueOptions) {
    super("tls:index/privateKey:PrivateKey", name, args, opts, makers.privateKey, [
      "privateKeyPem",
      "privateKeyPemPkcs8",
      "privateKeyOpenssh",
      "publicKeyPem",
      "publicKeyOpenssh",
      "publicKeyFingerprintMd5",
      "publicKeyFingerprintSha256",
      "algorithm",
      "ecdsaCurve",
      "rsaBits",
    ]);
  }

  static override isInstance(value: unknown): value is PrivateKey {
    return hasType(value, "tls:index/privateKey:PrivateKey");
  }
}

/** A request for a certificate, for `LocallySignedCert` or another authority. */
export class CertRequest extends ValueResource {
  declare readonly certRequestPem: Output<string>;
  declare readonly privateKeyPem: Output<string>;
  declare readonly keyAlgorithm: Output<string>;
  declare readonly subject: Output<Unwrap<Subject> | undefined>;
  declare readonly dnsNames: Output<string[] | undefined>;
  declare readonly ipAddresses: Output<string[] | undefined>;
  declare readonly uris: Output<string[] | undefined>;

  constructor(name: string, args: CertRequestArgs, opts?: ValueOptions) {
    super("tls:index/certRequest:CertRequest", name, args, opts, makers.request, [
      "certRequestPem",
      "privateKeyPem",
      "keyAlgorithm",
      "subject",
      "dnsNames",
      "ipAddresses",
      "uris",
    ]);
  }

  static override isInstance(value: unknown): value is CertRequest {
    return hasType(value, "tls:index/certRequest:CertRequest");
  }
}

/** A certificate that its own key has signed, such as that of an authority. */
export class SelfSignedCert extends ValueResource {
  declare readonly certPem: Output<string>;
  declare readonly validityStartTime: Output<string>;
  declare readonly validityEndTime: Output<string>;
  /** Always false: a run renews the certificate first. */
  declare readonly readyForRenewal: Output<boolean>;
  declare readonly allowedUses: Output<string[]>;
  declare readonly validityPeriodHours: Output<number>;
  declare readonly earlyRenewalHours: Output<number>;
  declare readonly isCaCertificate: Output<boolean>;
  declare readonly maxPathLength: Output<number>;
  declare readonly setSubjectKeyId: Output<boolean>;
  declare readonly privateKeyPem: Output<string>;
  declare readonly keyAlgorithm: Output<string>;
  declare readonly subject: Output<Unwrap<Subject> | undefined>;
  declare readonly dnsNames: Output<string[] | undefined>;
  declare readonly ipAddresses: Output<string[] | undefined>;
  declare readonly uris: Output<string[] | undefined>;
  declare readonly setAuthorityKeyId: Output<boolean>;

  constructor(name: string, args: SelfSignedCertArgs, opts?: ValueOptions) {
    super("tls:index/selfSignedCert:SelfSignedCert", name, args, opts, makers.selfSigned, [
      "certPem",
      "validityStartTime",
      "validityEndTime",
      "readyForRenewal",
      "allowedUses",
      "validityPeriodHours",
      "earlyRenewalHours",
      "isCaCertificate",
      "maxPathLength",
      "setSubjectKeyId",
      "privateKeyPem",
      "keyAlgorithm",
      "subject",
      "dnsNames",
      "ipAddresses",
      "uris",
      "setAuthorityKeyId",
    ]);
  }

  static override isInstance(value: unknown): value is SelfSignedCert {
    return hasType(value, "tls:index/selfSignedCert:SelfSignedCert");
  }
}

/** A certificate that an authority of the program has signed. */
export class LocallySignedCert extends ValueResource {
  declare readonly certPem: Output<string>;
  declare readonly validityStartTime: Output<string>;
  declare readonly validityEndTime: Output<string>;
  /** Always false: a run renews the certificate first. */
  declare readonly readyForRenewal: Output<boolean>;
  declare readonly allowedUses: Output<string[]>;
  declare readonly validityPeriodHours: Output<number>;
  declare readonly earlyRenewalHours: Output<number>;
  declare readonly isCaCertificate: Output<boolean>;
  declare readonly maxPathLength: Output<number>;
  declare readonly setSubjectKeyId: Output<boolean>;
  declare readonly certRequestPem: Output<string>;
  declare readonly caCertPem: Output<string>;
  declare readonly caPrivateKeyPem: Output<string>;
  declare readonly caKeyAlgorithm: Output<string>;

  constructor(name: string, args: LocallySignedCertArgs, opts?: ValueOptions) {
    super("tls:index/locallySignedCert:LocallySignedCert", name, args, opts, makers.locallySigned, [
      "certPem",
      "validityStartTime",
      "validityEndTime",
      "readyForRenewal",
      "allowedUses",
      "validityPeriodHours",
      "earlyRenewalHours",
      "isCaCertificate",
      "maxPathLength",
      "setSubjectKeyId",
      "certRequestPem",
      "caCertPem",
      "caPrivateKeyPem",
      "caKeyAlgorithm",
    ]);
  }

  static override isInstance(value: unknown): value is LocallySignedCert {
    return hasType(value, "tls:index/locallySignedCert:LocallySignedCert");
  }
}

/** Accepted for programs that pass one. These resources need none. */
export class Provider extends IdleProvider {
  constructor(name: string, args?: object, opts?: ResourceOptions) {
    super("tls", name, args, opts);
  }
}

/** The public half of a private key. */
export async function getPublicKey({ privateKeyPem = "" }: { privateKeyPem?: string }): Promise<PublicKey> {
  const { describePublicKey, parsePrivateKey } = await import("./keys");
  return describePublicKey(parsePrivateKey(privateKeyPem, "privateKeyPem"));
}

/** Like `getPublicKey`, for a key that is an Output. The result is not secret. */
export function getPublicKeyOutput(args: { privateKeyPem: Input<string> }): Output<PublicKey> {
  return unsecret(output(args).apply(getPublicKey, { declares: false }));
}
