import {
  type KeyObject,
  createHash,
  createPrivateKey,
  createPublicKey,
  generateKeyPair,
  randomBytes,
} from "node:crypto";
import { promisify } from "node:util";
import { type Fields, KeelsonError } from "@keelson/core";
import { refuseImport } from "../value-resource";

export interface KeySettings {
  algorithm: string;
  rsaBits: number;
  ecdsaCurve: string;
}

const ALGORITHMS: Record<string, string> = { rsa: "RSA", ec: "ECDSA", ed25519: "ED25519" };

export const algorithmOf = ({ asymmetricKeyType }: KeyObject): string =>
  ALGORITHMS[String(asymmetricKeyType)] ?? String(asymmetricKeyType);

export const sha1 = (content: string | Buffer): string => createHash("sha1").update(content).digest("hex");

/** @param argument the name of the argument that holds the key */
export function parsePrivateKey(pem: string, argument: string): KeyObject {
  try {
    return createPrivateKey(pem);
  } catch {
    throw new KeelsonError(`${argument} is not a private key in PEM, without a passphrase.`);
  }
}

// OpenSSH writes each part after its length: RFC 4251, section 5.
const count = (number: number): Buffer => Buffer.from(number.toString(16).padStart(8, "0"), "hex");
const sized = (...parts: (string | Buffer)[]): Buffer =>
  Buffer.concat(parts.flatMap((part) => [count(Buffer.byteLength(part)), Buffer.from(part)]));

/** A key in SSH's encoding. Returns undefined for P224, which SSH doesn't have. */
function sshParts(key: KeyObject): { type: string; publicPart: Buffer; privatePart: Buffer } | undefined {
  if (key.asymmetricKeyDetails?.namedCurve === "secp224r1") return undefined;
  const jwk = key.export({ format: "jwk" }) as Record<string, string>;
  const bytes = (name: string): Buffer => Buffer.from(jwk[name] ?? "", "base64url");
  const integer = (name: string): Buffer =>
    Buffer.from(
      bytes(name)
        .toString("hex")
        .replace(/^(00)+/, "")
        .replace(/^[89a-f]/, "00$&"),
      "hex",
    );
  if (jwk.kty === "RSA")
    return {
      type: "ssh-rsa",
      publicPart: sized(integer("e"), integer("n")),
      privatePart: sized(...["n", "e", "d", "qi", "p", "q"].map(integer)),
    };
  if (jwk.kty === "OKP")
    return {
      type: "ssh-ed25519",
      publicPart: sized(bytes("x")),
      privatePart: sized(bytes("x"), Buffer.concat([bytes("d"), bytes("x")])),
    };
  const curve = `nistp${jwk.crv?.slice(2)}`;
  const publicPart = sized(curve, Buffer.concat([Buffer.of(4), bytes("x"), bytes("y")]));
  return { type: `ecdsa-sha2-${curve}`, publicPart, privatePart: Buffer.concat([publicPart, sized(integer("d"))]) };
}

function privateKeyOpenssh(key: KeyObject): string {
  const parts = sshParts(key);
  if (!parts) return "";
  const check = randomBytes(4);
  const secret = Buffer.concat([check, check, sized(parts.type), parts.privatePart, sized("")]);
  const padding = Buffer.from(Array.from({ length: (8 - (secret.length % 8)) % 8 }, (_, index) => index + 1));
  const publicKey = Buffer.concat([sized(parts.type), parts.publicPart]);
  const file = [
    Buffer.from("openssh-key-v1\0"),
    sized("none", "none", ""),
    count(1),
    sized(publicKey, Buffer.concat([secret, padding])),
  ];
  const lines = Buffer.concat(file)
    .toString("base64")
    .replace(/.{1,70}/g, "$&\n");
  return `-----BEGIN OPENSSH PRIVATE KEY-----\n${lines}-----END OPENSSH PRIVATE KEY-----\n`;
}

/** The public half of a key, in each form. */
export interface PublicKey {
  id: string;
  algorithm: string;
  publicKeyPem: string;
  /** The SSH form. It and the two fingerprints are empty for P224. */
  publicKeyOpenssh: string;
  publicKeyFingerprintMd5: string;
  publicKeyFingerprintSha256: string;
}

export function describePublicKey(key: KeyObject): PublicKey {
  const parts = sshParts(key);
  const blob = parts && Buffer.concat([sized(parts.type), parts.publicPart]);
  const publicKey = createPublicKey(key);
  return {
    id: sha1(publicKey.export({ type: "spki", format: "der" })),
    algorithm: algorithmOf(key),
    publicKeyPem: String(publicKey.export({ type: "spki", format: "pem" })),
    publicKeyOpenssh: blob ? `${parts.type} ${blob.toString("base64")}\n` : "",
    publicKeyFingerprintMd5: blob
      ? createHash("md5")
          .update(blob)
          .digest("hex")
          .replace(/..(?!$)/g, "$&:")
      : "",
    publicKeyFingerprintSha256: blob
      ? `SHA256:${createHash("sha256").update(blob).digest("base64").replace(/=+$/, "")}`
      : "",
  };
}

async function generateKey({ algorithm, rsaBits, ecdsaCurve }: KeySettings): Promise<KeyObject> {
  const generate = promisify(generateKeyPair);
  const { privateKey } = await (algorithm === "RSA"
    ? generate("rsa", { modulusLength: rsaBits })
    : algorithm === "ECDSA"
      ? generate("ec", { namedCurve: ecdsaCurve.replace("P", "P-") })
      : generate("ed25519"));
  return privateKey;
}

function importKey(pem: string, { algorithm, rsaBits, ecdsaCurve }: KeySettings): KeyObject {
  const key = parsePrivateKey(pem, "The option import");
  const { modulusLength, namedCurve } = key.asymmetricKeyDetails ?? {};
  const curve = namedCurve && `P${/\d{3}/.exec(namedCurve)?.[0]}`;
  if (algorithmOf(key) === algorithm && (modulusLength ?? rsaBits) === rsaBits && (curve ?? ecdsaCurve) === ecdsaCurve)
    return key;
  const size = modulusLength ? `, rsaBits: ${modulusLength}` : curve ? `, ecdsaCurve: "${curve}"` : "";
  return refuseImport(`a key that fits the arguments. This one has algorithm: "${algorithmOf(key)}"${size}`);
}

export async function makePrivateKey(settings: KeySettings, existing: string | undefined): Promise<Fields> {
  const { algorithm } = settings;
  const privateKey = existing ? importKey(existing, settings) : await generateKey(settings);
  const type = algorithm === "RSA" ? "pkcs1" : algorithm === "ECDSA" ? "sec1" : "pkcs8";
  return {
    ...describePublicKey(privateKey),
    privateKeyPem: privateKey.export({ type, format: "pem" }),
    privateKeyPemPkcs8: privateKey.export({ type: "pkcs8", format: "pem" }),
    privateKeyOpenssh: privateKeyOpenssh(privateKey),
  };
}
