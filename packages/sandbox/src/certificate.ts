import { generateKeyPairSync, randomBytes, sign, X509Certificate } from "node:crypto";

export interface Identity {
  cert: string;
  key: string;
}

const DAY = 86_400_000;

/** One DER element. Node can read certificates but not write them, and the one we need is a few fixed fields. */
function der(tag: number, ...parts: Buffer[]): Buffer {
  const body = Buffer.concat(parts);
  const { length } = body;
  const size = length < 0x80 ? [length] : length < 0x100 ? [0x81, length] : [0x82, length >> 8, length & 0xff];
  return Buffer.concat([Buffer.from([tag, ...size]), body]);
}

const hex = (digits: string): Buffer => Buffer.from(digits, "hex");
const sequence = (...parts: Buffer[]): Buffer => der(0x30, ...parts);
const oid = (digits: string): Buffer => der(0x06, hex(digits));
const TRUE = der(0x01, hex("ff"));
const ECDSA_WITH_SHA256 = sequence(oid("2a8648ce3d040302"));
const [COMMON_NAME, ALTERNATIVE_NAMES, BASIC_CONSTRAINTS] = [oid("550403"), oid("551d11"), oid("551d13")];

function time(offset: number): Buffer {
  const digits = new Date(Date.now() + offset).toISOString().replace(/\D/g, "").slice(0, 14);
  return digits < "2050" ? der(0x17, Buffer.from(`${digits.slice(2)}Z`)) : der(0x18, Buffer.from(`${digits}Z`));
}

/** A self-signed certificate for 127.0.0.1 and localhost, which is its own authority. */
export function createIdentity(commonName = "keelson-sandbox"): Identity {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "prime256v1" });
  const name = sequence(der(0x31, sequence(COMMON_NAME, der(0x0c, Buffer.from(commonName)))));
  const hosts = sequence(der(0x82, Buffer.from("localhost")), der(0x87, Buffer.from([127, 0, 0, 1])));
  const extensions = sequence(
    sequence(BASIC_CONSTRAINTS, TRUE, der(0x04, sequence(TRUE))),
    sequence(ALTERNATIVE_NAMES, der(0x04, hosts)),
  );
  const signed = sequence(
    der(0xa0, der(0x02, hex("02"))),
    der(0x02, hex("01"), randomBytes(15)),
    ECDSA_WITH_SHA256,
    name,
    sequence(time(-DAY), time(3650 * DAY)),
    name,
    publicKey.export({ type: "spki", format: "der" }),
    der(0xa3, extensions),
  );
  const certificate = sequence(signed, ECDSA_WITH_SHA256, der(0x03, hex("00"), sign("sha256", signed, privateKey)));
  return {
    cert: new X509Certificate(certificate).toString(),
    key: privateKey.export({ type: "sec1", format: "pem" }).toString(),
  };
}
