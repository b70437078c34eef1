import { existsSync, readFileSync, readdirSync, statSync } from "node:fs";
import { delimiter, join } from "node:path";
import tls from "node:tls";
import type { Environment } from "./proxy";

/** Where kubectl, like every Go program, looks on Linux and the BSDs. Of the bundles it takes the first that exists. */
const BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/pki/tls/cacert.pem",
  "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
  "/etc/ssl/cert.pem",
];
const FOLDERS = ["/etc/ssl/certs", "/etc/pki/tls/certs"];

const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/**
 * The certificates at a path. As in kubectl, an unreadable path is skipped, and the handshake then reports an unknown
 * certificate.
 */
function certificatesAt(path: string): string[] {
  try {
    if (!statSync(path).isDirectory()) return readFileSync(path, "latin1").match(CERTIFICATE) ?? [];
    const entries = readdirSync(path, { withFileTypes: true }).filter((entry) => !entry.isDirectory());
    return entries.flatMap(({ name }) => certificatesAt(join(path, name)));
  } catch {
    return [];
  }
}

/** The authorities to trust where none is named: the system's, and those that Node trusts by itself. */
export function systemRoots({ SSL_CERT_FILE, SSL_CERT_DIR, NODE_EXTRA_CA_CERTS }: Environment): string[] {
  const paths = [
    SSL_CERT_FILE || BUNDLES.find(existsSync),
    ...(SSL_CERT_DIR ? SSL_CERT_DIR.split(delimiter) : FOLDERS),
    NODE_EXTRA_CA_CERTS,
  ];
  // From Node 22.15 on, this function reaches the keychains of macOS and Windows.
  const { getCACertificates } = tls as { getCACertificates?: (store: "system") => string[] };
  const found = paths.flatMap((path) => (path ? certificatesAt(path) : []));
  return [...new Set([...tls.rootCertificates, ...(getCACertificates?.("system") ?? []), ...found])];
}
