import "reflect-metadata";
import { type KeyObject, X509Certificate, createPublicKey, randomBytes, sign, webcrypto } from "node:crypto";
import { type Fields, KeelsonError } from "@keelson/core";
import * as x509 from "@peculiar/x509";
import { refuseImport } from "../value-resource";
import { algorithmOf, parsePrivateKey, sha1 } from "./keys";
import {
  type CertificateSettings,
  EXTENDED_USAGES,
  KEY_USAGES,
  NAMELESS_AUTHORITY,
  type RequestSettings,
  SUBJECT_PARTS,
} from "./vocabulary";

type Crypto = Parameters<typeof x509.X509CertificateGenerator.create>[1];
type CryptoKey = x509.X509CertificateCreateWithKeyParams["signingKey"];

/**
 * Adapts a key for the X.509 library, which signs through WebCrypto, which lacks P224, the default curve. So it is
 * given Node's own keys, under as much of WebCrypto as it uses.
 */
function signer(key: KeyObject): { crypto: Crypto; key: CryptoKey; algorithm: { name: string } } {
  const curve = key.asymmetricKeyDetails?.namedCurve;
  const hash = curve === "secp384r1" ? "SHA-384" : curve === "secp521r1" ? "SHA-512" : "SHA-256";
  const name = { RSA: "RSASSA-PKCS1-v1_5", ECDSA: "ECDSA", ED25519: "Ed25519" }[algorithmOf(key)];
  if (!name) throw new KeelsonError("The key must be for RSA, ECDSA or ED25519.");
  // The library takes only the size of a signature's halves from the curve, and pads none.
  const namedCurve = curve && (curve === "secp384r1" ? "P-384" : curve === "secp521r1" ? "P-521" : "P-256");
  const algorithm = { name, hash: { name: hash }, namedCurve };
  const widen = (signature: Buffer): Buffer =>
    curve === "secp224r1"
      ? Buffer.concat([Buffer.alloc(4), signature.subarray(0, 28), Buffer.alloc(4), signature.subarray(28)])
      : signature;
  const subtle = {
    exportKey: async (): Promise<ArrayBuffer> => Uint8Array.from(publicKeyOf(key)).buffer,
    sign: async (_algorithm: unknown, _key: unknown, data: ArrayBuffer): Promise<ArrayBuffer> =>
      Uint8Array.from(
        widen(
          sign(name === "Ed25519" ? null : hash.replace("-", ""), new Uint8Array(data), {
            key,
            dsaEncoding: "ieee-p1363",
          }),
        ),
      ).buffer,
  };
  const crypto = { subtle, getRandomValues: webcrypto.getRandomValues.bind(webcrypto) } as Crypto;
  return { crypto, algorithm, key: { algorithm, type: "private" } as CryptoKey };
}

const publicKeyOf = (key: KeyObject): Buffer => createPublicKey(key).export({ type: "spki", format: "der" });

function subjectName({ subject = {} }: RequestSettings): x509.Name {
  const encoded = (text: string, part: string): object =>
    part === "emailAddress"
      ? { ia5String: text }
      : /^[A-Za-z0-9 '()+,./:=?-]*$/.test(text)
        ? { printableString: text }
        : { utf8String: text };
  const parts = Object.entries(SUBJECT_PARTS).flatMap(([part, oid]) => {
    // Several values of one part are a set, which DER orders by length and then by content.
    const texts = [subject[part] || []]
      .flat()
      .map(String)
      .sort((a, b) => Buffer.byteLength(a) - Buffer.byteLength(b) || Buffer.compare(Buffer.from(a), Buffer.from(b)));
    return texts.length > 0 ? [{ [oid]: texts.map((text) => encoded(text, part)) }] : [];
  });
  return new x509.Name(parts as x509.JsonNameParams);
}

const isNameless = (name: x509.Name): boolean => name.toJSON().length === 0;

/** An address in the one form that the X.509 library reads well. An IPv4 address within IPv6 is that IPv4 address. */
function plainAddress(address: string): string {
  if (!address.includes(":")) return address;
  const short = new URL(`http://[${address}]`).hostname.slice(1, -1);
  const halves = /^::ffff:(\w+):(\w+)$/.exec(short)?.slice(1);
  return halves ? [...Buffer.from(halves.map((half) => half.padStart(4, "0")).join(""), "hex")].join(".") : short;
}

const plainUri = (uri: string): string =>
  uri.replace(/^[a-z][\w+.-]*:/i, (scheme) => scheme.toLowerCase()).replace(/[^!-~]+/g, encodeURI);

function alternativeNames({ dnsNames = [], ipAddresses = [], uris = [] }: RequestSettings): x509.Extension[] {
  const names: x509.JsonGeneralNames = [
    ...dnsNames.map((value) => ({ type: "dns" as const, value })),
    ...ipAddresses.map((value) => ({ type: "ip" as const, value: plainAddress(value) })),
    ...uris.map((value) => ({ type: "url" as const, value: plainUri(value) })),
  ];
  return names.length > 0 ? [new x509.SubjectAlternativeNameExtension(names)] : [];
}

export async function makeRequest(settings: RequestSettings, existing: string | undefined): Promise<Fields> {
  const privateKey = parsePrivateKey(settings.privateKeyPem, "privateKeyPem");
  const { crypto, key, algorithm } = signer(privateKey);
  const request = existing
    ? parsed(
        () => new x509.Pkcs10CertificateRequest(existing),
        "The option import is not a certificate request in PEM.",
      )
    : await x509.Pkcs10CertificateRequestGenerator.create(
        {
          name: subjectName(settings),
          keys: { privateKey: key, publicKey: key },
          signingAlgorithm: algorithm,
          extensions: alternativeNames(settings),
        },
        crypto,
      );
  if (!publicKeyOf(privateKey).equals(Buffer.from(request.publicKey.rawData)))
    refuseImport("a request for the key in privateKeyPem");
  return {
    id: sha1(Buffer.from(request.rawData)),
    certRequestPem: `${request.toString("pem").trim()}\n`,
    keyAlgorithm: algorithmOf(privateKey),
  };
}

interface Parties {
  subject: x509.Name;
  publicKey: x509.PublicKey;
  keyId: string;
  names: x509.Extension[];
  issuer: x509.Name;
  issuerKey: KeyObject;
  issuerKeyId: string | undefined;
}

/**
 * A key's identifier, by which clients find the authority of a certificate. So a key keeps the one that it had in the
 * certificate that is being replaced. A new one is a digest of the key: RFC 5280, section 4.2.1.2.
 */
async function keyId(publicKey: x509.PublicKey, previous: Fields | undefined): Promise<string> {
  const earlier = typeof previous?.certPem === "string" ? new x509.X509Certificate(previous.certPem) : undefined;
  const isSameKey = earlier && Buffer.from(earlier.publicKey.rawData).equals(Buffer.from(publicKey.rawData));
  const kept = isSameKey ? earlier.getExtension(x509.SubjectKeyIdentifierExtension)?.keyId : undefined;
  return kept ?? Buffer.from(await publicKey.getKeyIdentifier(webcrypto as Crypto)).toString("hex");
}

/** The fields of a certificate that exists, if it is for these keys. */
function importCertificate(pem: string, { publicKey, issuerKey }: Parties): Fields {
  const certificate = parsed(() => new X509Certificate(pem), "The option import is not a certificate in PEM.");
  const isForKey = certificate.publicKey.export({ type: "spki", format: "der" }).equals(Buffer.from(publicKey.rawData));
  if (!isForKey || !certificate.verify(createPublicKey(issuerKey)))
    refuseImport("a certificate for the key in the arguments, with their issuer's signature. Import those keys too");
  return {
    id: String(BigInt(`0x${certificate.serialNumber}`)),
    certPem: certificate.toString(),
    validityStartTime: new Date(certificate.validFrom).toISOString(),
    validityEndTime: new Date(certificate.validTo).toISOString(),
    readyForRenewal: false,
  };
}

async function issue(settings: CertificateSettings, parties: Parties, existing: string | undefined): Promise<Fields> {
  if (existing) return importCertificate(existing, parties);
  const { subject, publicKey, names, issuer, issuerKey, issuerKeyId } = parties;
  const { allowedUses, isCaCertificate, setSubjectKeyId, maxPathLength, validityPeriodHours } = settings;
  if (isCaCertificate && isNameless(subject)) throw new KeelsonError(NAMELESS_AUTHORITY);
  const usages = KEY_USAGES.reduce((bits, use, bit) => (allowedUses.includes(use) ? bits | (1 << bit) : bits), 0);
  const extended = allowedUses.flatMap((use) => EXTENDED_USAGES[use] ?? []);
  const extensions = [
    ...(usages ? [new x509.KeyUsagesExtension(usages, true)] : []),
    ...(extended.length > 0 ? [new x509.ExtendedKeyUsageExtension(extended)] : []),
    new x509.BasicConstraintsExtension(
      isCaCertificate,
      isCaCertificate && maxPathLength >= 0 ? maxPathLength : undefined,
      true,
    ),
    ...(isCaCertificate || setSubjectKeyId ? [new x509.SubjectKeyIdentifierExtension(parties.keyId)] : []),
    ...(issuerKeyId ? [new x509.AuthorityKeyIdentifierExtension(issuerKeyId)] : []),
    // Without a subject, the alternative names are critical: RFC 5280, section 4.2.1.6.
    ...names.map(({ type, value }) => new x509.Extension(type, isNameless(subject), value)),
  ];
  const serialNumber = `4${randomBytes(16).toString("hex").slice(1)}`;
  const notBefore = new Date(Math.floor(Date.now() / 1000) * 1000);
  const notAfter = new Date(notBefore.getTime() + validityPeriodHours * 3_600_000);
  const { crypto, key, algorithm } = signer(issuerKey);
  const certificate = await x509.X509CertificateGenerator.create(
    {
      serialNumber,
      subject,
      issuer,
      notBefore,
      notAfter,
      publicKey,
      signingKey: key,
      signingAlgorithm: algorithm,
      extensions,
    },
    crypto,
  );
  return {
    id: String(BigInt(`0x${serialNumber}`)),
    certPem: `${certificate.toString("pem").trim()}\n`,
    validityStartTime: notBefore.toISOString(),
    validityEndTime: notAfter.toISOString(),
    readyForRenewal: false,
  };
}

export async function makeSelfSigned(
  settings: RequestSettings & CertificateSettings & { setAuthorityKeyId: boolean },
  existing: string | undefined,
  previous?: Fields,
): Promise<Fields> {
  const issuerKey = parsePrivateKey(settings.privateKeyPem, "privateKeyPem");
  const [subject, publicKey] = [subjectName(settings), new x509.PublicKey(publicKeyOf(issuerKey))];
  const id = await keyId(publicKey, previous);
  const issuerKeyId = settings.setAuthorityKeyId ? id : undefined;
  const parties = {
    subject,
    publicKey,
    keyId: id,
    names: alternativeNames(settings),
    issuer: subject,
    issuerKey,
    issuerKeyId,
  };
  return { ...(await issue(settings, parties, existing)), keyAlgorithm: algorithmOf(issuerKey) };
}

function parsed<T>(parse: () => T, problem: string): T {
  try {
    return parse();
  } catch {
    throw new KeelsonError(problem);
  }
}

export async function makeLocallySigned(
  settings: CertificateSettings & Record<"certRequestPem" | "caCertPem" | "caPrivateKeyPem", string>,
  existing: string | undefined,
  previous?: Fields,
): Promise<Fields> {
  const issuerKey = parsePrivateKey(settings.caPrivateKeyPem, "caPrivateKeyPem");
  const request = parsed(
    () => new x509.Pkcs10CertificateRequest(settings.certRequestPem),
    "certRequestPem is not a certificate request in PEM.",
  );
  const first = parsed(() => new X509Certificate(settings.caCertPem), "caCertPem is not a certificate in PEM.");
  if (!first.checkPrivateKey(issuerKey)) throw new KeelsonError("caPrivateKeyPem is not the key of caCertPem.");
  const authority = new x509.X509Certificate(first.raw);
  const parties = {
    subject: request.subjectName,
    publicKey: request.publicKey,
    keyId: await keyId(request.publicKey, previous),
    names: request.getExtensions("2.5.29.17"),
    issuer: authority.subjectName,
    issuerKey,
    issuerKeyId: authority.getExtension(x509.SubjectKeyIdentifierExtension)?.keyId,
  };
  return { ...(await issue(settings, parties, existing)), caKeyAlgorithm: algorithmOf(issuerKey) };
}
