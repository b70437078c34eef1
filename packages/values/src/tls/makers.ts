import { isIP } from "node:net";
import type { Fields } from "@keelson/core";
import { type ValueArguments, defineMaker } from "../value-resource";
import {
  EXTENDED_USAGES,
  KEY_USAGES,
  NAMELESS_AUTHORITY,
  SUBJECT_PARTS,
  type CertificateSettings,
  type RequestSettings,
} from "./vocabulary";

function requestSettings(args: ValueArguments): RequestSettings {
  const subject = args.map("subject");
  const stray = Object.keys(subject).find((part) => !Object.hasOwn(SUBJECT_PARTS, part));
  if (stray) args.refuse(`subject.${stray} is not an argument. It takes ${Object.keys(SUBJECT_PARTS).join(", ")}.`);
  const ipAddresses = args.list("ipAddresses");
  const wrong = ipAddresses?.find((address) => !isIP(address));
  if (wrong !== undefined) args.refuse(`"${wrong}" in ipAddresses is not an IP address.`);
  const [dnsNames, uris] = [args.list("dnsNames"), args.list("uris")];
  const foreign = dnsNames?.find((name) => /[^ -~]/.test(name));
  if (foreign !== undefined) args.refuse(`"${foreign}" in dnsNames is not ASCII. Write it in Punycode, as xn--….`);
  const malformed = uris?.find((uri) => /%(?![\da-f]{2})/i.test(uri));
  if (malformed !== undefined) args.refuse(`"${malformed}" in uris is not a URI. Write a percent sign as %25.`);
  return {
    privateKeyPem: args.requiredText("privateKeyPem"),
    subject: Object.keys(subject).length > 0 ? subject : undefined,
    dnsNames,
    ipAddresses,
    uris,
  };
}

function certificateSettings(args: ValueArguments): CertificateSettings & { earlyRenewalHours: number } {
  const allowedUses = args.list("allowedUses") ?? [];
  const known = [...KEY_USAGES, ...Object.keys(EXTENDED_USAGES)];
  const stray = allowedUses.find((use) => !known.includes(use));
  if (stray !== undefined) args.refuse(`"${stray}" in allowedUses is none of ${known.join(", ")}.`);
  if (!args.flag("isCaCertificate", false) && args.whole("maxPathLength", { min: -1, fallback: -1 }) > 0)
    args.refuse("maxPathLength is only for an authority. Set isCaCertificate, or remove it.");
  return {
    allowedUses,
    validityPeriodHours: args.whole("validityPeriodHours", { min: 0, max: 60_000_000 }),
    earlyRenewalHours: args.whole("earlyRenewalHours", { min: 0, fallback: 0 }),
    isCaCertificate: args.flag("isCaCertificate", false),
    maxPathLength: args.whole("maxPathLength", { min: -1, fallback: -1 }),
    setSubjectKeyId: args.flag("setSubjectKeyId", false),
  };
}

const renewal = {
  renewable: true,
  passive: ["earlyRenewalHours"],
  whyRenew({ validityEndTime, earlyRenewalHours }: Fields): string | undefined {
    const left = Date.parse(String(validityEndTime)) - Date.now();
    return left <= Number(earlyRenewalHours) * 3_600_000
      ? `renewed, since it ends at ${String(validityEndTime)}`
      : undefined;
  },
};

export const privateKey = defineMaker({
  secretFields: ["privateKeyPem", "privateKeyPemPkcs8", "privateKeyOpenssh"],
  settings: (args) => ({
    algorithm: args.choice("algorithm", ["RSA", "ECDSA", "ED25519"]),
    rsaBits: args.whole("rsaBits", { min: 1024, max: 16_384, fallback: 2048 }),
    ecdsaCurve: args.choice("ecdsaCurve", ["P224", "P256", "P384", "P521"], "P224"),
  }),
  make: async (settings, existing) => (await import("./keys")).makePrivateKey(settings, existing),
});

export const request = defineMaker({
  secretFields: ["privateKeyPem"],
  renewable: true,
  settings: requestSettings,
  make: async (settings, existing) => (await import("./certificates")).makeRequest(settings, existing),
});

export const selfSigned = defineMaker({
  ...renewal,
  secretFields: ["privateKeyPem"],
  settings(args) {
    const settings = {
      ...requestSettings(args),
      ...certificateSettings(args),
      setAuthorityKeyId: args.flag("setAuthorityKeyId", false),
    };
    if (
      settings.isCaCertificate &&
      Object.values(settings.subject ?? {})
        .flat()
        .every((part) => !part)
    )
      args.refuse(NAMELESS_AUTHORITY);
    return settings;
  },
  make: async (...args) => (await import("./certificates")).makeSelfSigned(...args),
});

export const locallySigned = defineMaker({
  ...renewal,
  secretFields: ["caPrivateKeyPem"],
  settings: (args) => ({
    certRequestPem: args.requiredText("certRequestPem"),
    caCertPem: args.requiredText("caCertPem"),
    caPrivateKeyPem: args.requiredText("caPrivateKeyPem"),
    ...certificateSettings(args),
  }),
  make: async (...args) => (await import("./certificates")).makeLocallySigned(...args),
});
