import type { Fields } from "@keelson/core";

export type RequestSettings = {
  privateKeyPem: string;
  subject: Fields | undefined;
} & Record<"dnsNames" | "ipAddresses" | "uris", string[] | undefined>;

export type CertificateSettings = {
  allowedUses: string[];
} & Record<"validityPeriodHours" | "maxPathLength", number> &
  Record<"isCaCertificate" | "setSubjectKeyId", boolean>;

/** The key usages, in the order of their bits. */
export const KEY_USAGES = [
  ...["digital_signature", "content_commitment", "key_encipherment", "data_encipherment", "key_agreement"],
  ...["cert_signing", "crl_signing", "encipher_only", "decipher_only"],
];

/** The extended key usages, with their object identifiers. */
export const EXTENDED_USAGES: Record<string, string> = {
  any_extended: "2.5.29.37.0",
  server_auth: "1.3.6.1.5.5.7.3.1",
  client_auth: "1.3.6.1.5.5.7.3.2",
  code_signing: "1.3.6.1.5.5.7.3.3",
  email_protection: "1.3.6.1.5.5.7.3.4",
  ipsec_end_system: "1.3.6.1.5.5.7.3.5",
  ipsec_tunnel: "1.3.6.1.5.5.7.3.6",
  ipsec_user: "1.3.6.1.5.5.7.3.7",
  timestamping: "1.3.6.1.5.5.7.3.8",
  ocsp_signing: "1.3.6.1.5.5.7.3.9",
  microsoft_server_gated_crypto: "1.3.6.1.4.1.311.10.3.3",
  netscape_server_gated_crypto: "2.16.840.1.113730.4.1",
  microsoft_commercial_code_signing: "1.3.6.1.4.1.311.2.1.22",
  microsoft_kernel_code_signing: "1.3.6.1.4.1.311.61.1.1",
};

/** The parts of a subject with their object identifiers, in the order in which a certificate has them. */
export const SUBJECT_PARTS: Record<string, string> = {
  country: "2.5.4.6",
  province: "2.5.4.8",
  locality: "2.5.4.7",
  streetAddresses: "2.5.4.9",
  postalCode: "2.5.4.17",
  organization: "2.5.4.10",
  organizationalUnit: "2.5.4.11",
  commonName: "2.5.4.3",
  serialNumber: "2.5.4.5",
  emailAddress: "1.2.840.113549.1.9.1",
};

export const NAMELESS_AUTHORITY =
  "An authority needs a subject, such as { commonName }. Clients refuse what a nameless one signs.";
