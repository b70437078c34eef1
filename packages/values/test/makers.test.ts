import { X509Certificate, createPrivateKey, hash } from "node:crypto";
import type { ValueMaker } from "@keelson/core";
import * as random from "../src/random/makers";
import * as tls from "../src/tls/makers";

const makers = { ...random, ...tls };

async function make(name: string, { import: existing, ...args }: any): Promise<any> {
  const maker: ValueMaker = makers[name];
  const settings = maker.settings(args);
  return { ...settings, ...(await maker.make({ ...settings, import: existing })) };
}

test.each([
  ["string", { length: 40, special: false, upper: false }, "result", /^[a-z\d]{40}$/],
  ["string", { length: 3, minSpecial: 3, overrideSpecial: "_" }, "result", /^___$/],
  ["string", { length: 40, number: false, special: false }, "result", /^[a-zA-Z]{40}$/],
  ["id", { byteLength: 2, prefix: "a-" }, "hex", /^a-[\da-f]{4}$/],
  ["id", { byteLength: 2, prefix: "a-", import: "a-,AQA" }, "dec", /^a-256$/],
  ["uuid7", {}, "result", /^[\da-f]{8}-[\da-f]{4}-7[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/],
  ["integer", { min: -3, max: -3 }, "id", /^-3$/],
  ["integer", { min: 1, max: 9, import: "7,1,9" }, "id", /^7$/],
  ["bytes", { length: 2, import: "//8=" }, "hex", /^ffff$/],
  ["pet", { length: 3, prefix: "p", separator: "." }, "id", /^p(\.[a-z]+){3}$/],
])("%s with %j has a %s like %s", async (name, args, field, shape) => {
  expect((await make(name, args))[field]).toMatch(shape);
});

test("a seed decides a shuffle, which uses every input before it repeats one", async () => {
  const shuffle = async (seed: string) =>
    (await make("shuffle", { inputs: [..."abcdefgh"], resultCount: 10, seed })).results;
  const results = await shuffle("one");
  expect(results).toHaveLength(10);
  expect(results.slice(0, 8).sort().join("")).toBe("abcdefgh");
  expect(await shuffle("one")).toEqual(results);
  expect(await shuffle("two")).not.toEqual(results);
});

test.each([
  ["string", { length: 2, minUpper: 2, minLower: 1 }, "less than the sum of the minimums"],
  ["string", { length: 2, upper: false, lower: false, numeric: false, special: false }, "must be true"],
  ["integer", { min: 2, max: 1 }, "max must be a whole number"],
  ["integer", { min: 1, max: 9, import: "10" }, "a whole number from 1 to 9"],
  ["bytes", { length: 3, import: "//8=" }, "3 bytes in base64"],
  ["uuid", { import: "1234" }, "a UUID"],
  ["shuffle", { inputs: ["a", "b"], import: "a,c" }, "2 of the inputs"],
  ["privateKey", { algorithm: "DSA" }, "algorithm must be"],
  ["request", { privateKeyPem: "a", ipAddresses: ["1.2.3"] }, "is not an IP address"],
  ["request", { privateKeyPem: "a", subject: { cn: "a" } }, "subject.cn is not an argument"],
  ["selfSigned", { privateKeyPem: "a", validityPeriodHours: 1, allowedUses: ["all"] }, '"all" in allowedUses'],
])("%s refuses %j", async (name, args, message) => {
  await expect(make(name, args)).rejects.toThrow(message);
});

test.each([{ algorithm: "ED25519" }, { algorithm: "ECDSA", ecdsaCurve: "P384" }, { algorithm: "RSA", rsaBits: 1024 }])(
  "a key of %j signs a certificate that OpenSSL verifies",
  async (args) => {
    const { privateKeyPem } = await make("privateKey", args);
    const { certPem } = await make("selfSigned", { privateKeyPem, validityPeriodHours: 1, dnsNames: ["shop.example"] });
    const certificate = new X509Certificate(certPem);
    expect(certificate.verify(certificate.publicKey)).toBe(true);
    expect(certificate.checkPrivateKey(createPrivateKey(privateKeyPem))).toBe(true);
    expect(certificate.checkHost("shop.example")).toBe("shop.example");
  },
);

test.each([
  [-1, 0, true],
  [10, 0, false],
  [10, 9, false],
  [10, 11, true],
])("a certificate with %i hours left and earlyRenewalHours %i is renewed: %s", (hours, earlyRenewalHours, expected) => {
  const validityEndTime = new Date(Date.now() + hours * 3_600_000).toISOString();
  expect(tls.selfSigned.whyRenew!({ validityEndTime, earlyRenewalHours }) !== undefined).toBe(expected);
});

describe("a certificate, as the tls provider makes it", () => {
  const selfSigned = async (args: object) => {
    const { privateKeyPem } = await make("privateKey", { algorithm: "ECDSA", ecdsaCurve: "P256" });
    return make("selfSigned", { privateKeyPem, validityPeriodHours: 1, subject: { commonName: "a" }, ...args });
  };

  test.each([
    [{ isCaCertificate: true, subject: undefined }, "An authority needs a subject"],
    [{ isCaCertificate: true, subject: { commonName: "" } }, "An authority needs a subject"],
    [{ dnsNames: ["é.example"] }, "Punycode"],
    [{ uris: ["spiffe://a/%zz"] }, "is not a URI"],
    [{ maxPathLength: 1 }, "only for an authority"],
  ])("is refused with %j", (args, message) => expect(selfSigned(args)).rejects.toThrow(message));

  test("has its addresses and URIs in their plain forms", async () => {
    const { certPem } = await selfSigned({ ipAddresses: ["::ffff:1.2.3.4", "::1"], uris: ["HTTP://x/a b"] });
    expect(new X509Certificate(certPem).subjectAltName).toBe(
      "IP Address:1.2.3.4, IP Address:0:0:0:0:0:0:0:1, URI:http://x/a%20b",
    );
  });

  test("identifies its key by the key's digest, and keeps another identifier when it is renewed", async () => {
    const first = await selfSigned({ isCaCertificate: true });
    const { raw, publicKey } = new X509Certificate(first.certPem);
    const id = hash("sha1", publicKey.export({ type: "spki", format: "der" }).subarray(-65));
    expect(raw.toString("hex")).toContain(id);
    const earlier = new X509Certificate(Buffer.from(raw.toString("hex").replace(id, "ab".repeat(20)), "hex"));
    const renewed = await tls.selfSigned.make(first, { certPem: earlier.toString() });
    expect(new X509Certificate(String(renewed.certPem)).raw.toString("hex")).toContain("ab".repeat(20));
  });
});
