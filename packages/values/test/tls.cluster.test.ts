import { X509Certificate, createHash, createPrivateKey, createPublicKey } from "node:crypto";
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { connect, createServer } from "node:tls";
import { Secret, tls } from "keelson";
import { changes, failure, ok, testStack } from "@test-support/stacks";

const authority =
  (keyArgs: tls.PrivateKeyArgs, leaf: Partial<tls.LocallySignedCertArgs> = {}) =>
  () => {
    const [caKey, key] = ["ca", "web"].map((name) => new tls.PrivateKey(name, keyArgs));
    const ca = new tls.SelfSignedCert("ca", {
      privateKeyPem: caKey!.privateKeyPem,
      subject: { commonName: "Shop, Ünited + Co", organization: "Shop", country: "DE" },
      isCaCertificate: true,
      allowedUses: ["cert_signing"],
      validityPeriodHours: 24 * 365 * 40,
    });
    const request = new tls.CertRequest("web", {
      privateKeyPem: key!.privateKeyPem,
      subject: { commonName: "web" },
      dnsNames: ["web.shop.svc", "*.shop.svc"],
      ipAddresses: ["10.0.0.1", "::1"],
      uris: ["spiffe://shop/web"],
    });
    const cert = new tls.LocallySignedCert("web", {
      certRequestPem: request.certRequestPem,
      caCertPem: ca.certPem,
      caPrivateKeyPem: caKey!.privateKeyPem,
      allowedUses: ["digital_signature", "key_encipherment", "server_auth"],
      validityPeriodHours: 48,
      ...leaf,
    });
    const { privateKeyPem, privateKeyPemPkcs8, publicKeyPem, publicKeyOpenssh, publicKeyFingerprintSha256 } = key!;
    const forms = { privateKeyPemPkcs8, publicKeyPem, publicKeyOpenssh, publicKeyFingerprintSha256 };
    new Secret("web", { stringData: { ca: ca.certPem, cert: cert.certPem, key: privateKeyPem, ...forms } });
    return { cert: cert.certPem, key: privateKeyPem };
  };

async function stored(stack: Awaited<ReturnType<typeof testStack>>): Promise<any> {
  const { data } = await stack.get("Secret", "web");
  return Object.fromEntries(Object.entries<string>(data).map(([name, text]) => [name, atob(text)]));
}

test.concurrent.each([
  [{ algorithm: "RSA" }, "RSA PRIVATE KEY", "ssh-rsa"],
  [{ algorithm: "ECDSA", ecdsaCurve: "P256" }, "EC PRIVATE KEY", "ecdsa-sha2-nistp256"],
  [{ algorithm: "ECDSA", ecdsaCurve: "P521" }, "EC PRIVATE KEY", "ecdsa-sha2-nistp521"],
  [{ algorithm: "ED25519" }, "PRIVATE KEY", "ssh-ed25519"],
])("a chain of %j passes a real handshake, and stays the same", async (args, label, sshType) => {
  const stack = await testStack();
  const { outputs } = await ok(stack.with(authority(args)).up());
  const made = await stored(stack);
  expect(outputs).toEqual({ cert: made.cert, key: "[secret]" });
  expect(made.key).toMatch(`-----BEGIN ${label}-----`);
  expect(createPrivateKey(made.privateKeyPemPkcs8).equals(createPrivateKey(made.key))).toBe(true);
  expect(createPublicKey(made.key).equals(createPublicKey(made.publicKeyPem))).toBe(true);
  const [type, blob] = made.publicKeyOpenssh.trim().split(" ");
  const digest = createHash("sha256").update(Buffer.from(blob, "base64")).digest("base64").replace(/=+$/, "");
  expect([type, made.publicKeyFingerprintSha256]).toEqual([sshType, `SHA256:${digest}`]);

  const cert = new X509Certificate(made.cert);
  expect(cert.subjectAltName).toBe(
    "DNS:web.shop.svc, DNS:*.shop.svc, IP Address:10.0.0.1, IP Address:0:0:0:0:0:0:0:1, URI:spiffe://shop/web",
  );
  expect(cert.toLegacyObject().issuer).toMatchObject({ CN: "Shop, Ünited + Co", O: "Shop", C: "DE" });
  expect(Date.parse(cert.validTo) - Date.parse(cert.validFrom)).toBe(48 * 3_600_000);
  const server = createServer(made, (socket) => socket.end()).listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  const client = connect({ host: "127.0.0.1", port, ca: made.ca, servername: "web.shop.svc" });
  await once(client, "secureConnect").finally(() => server.close());
  expect(client.authorized).toBe(true);
  client.destroy();

  expect(changes(await ok(stack.with(authority(args)).up()))).toEqual([]);
});

test.concurrent("a certificate is renewed early, with the same key and authority", async () => {
  const stack = await testStack();
  const deploy = (earlyRenewalHours: number) =>
    ok(stack.with(authority({ algorithm: "ECDSA" }, { earlyRenewalHours })).up());
  await deploy(1);
  const first = await stored(stack);
  await deploy(47);
  expect(await stored(stack)).toEqual(first);
  expect(changes(await deploy(48))).toEqual(["update LocallySignedCert/web", "update Secret/web"]);
  const second = await stored(stack);
  expect(second.cert).not.toBe(first.cert);
  expect({ ...second, cert: first.cert }).toEqual(first);
});

test.concurrent.each([
  [{ allowedUses: ["serverAuth"] }, '"serverAuth" in allowedUses'],
  [{ caCertPem: "not PEM" }, "caCertPem"],
  [{ caPrivateKeyPem: "hunter2-not-a-key" }, "caPrivateKeyPem"],
])("%j is refused", async (leaf, message) => {
  const errors = await failure((await testStack()).with(authority({ algorithm: "ED25519" }, leaf)).up());
  expect(errors).toMatch(new RegExp(`LocallySignedCert web.*${message}`, "s"));
  expect(errors).not.toContain("hunter2");
});
