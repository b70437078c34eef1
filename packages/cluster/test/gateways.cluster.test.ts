import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { editKubeconfig, scratchDirectory, startProxy, testCluster, testKubeconfig } from "@test-support/sandbox";
import { afterTest, open, ownConfigMaps, proxied } from "./connections";

test("without a certificate authority, SSL_CERT_FILE and SSL_CERT_DIR are trusted, and nothing else is", async () => {
  const { cluster } = await proxied();
  const folder = scratchDirectory();
  const bundle = path.join(folder, "bundle.pem");
  const kubeconfig = editKubeconfig(cluster, ({ cluster: entry }) => {
    writeFileSync(bundle, `# a comment\r\n${atob(entry["certificate-authority-data"]).replaceAll("\n", "\r\n")}`);
    delete entry["certificate-authority-data"];
  });
  const version = async (env: Record<string, string>, file = kubeconfig) =>
    (await open({ kubeconfig: file, env })).discovery.version();
  await expect(version({})).rejects.toThrow(/certificate/);
  for (const env of [
    { SSL_CERT_FILE: bundle },
    { SSL_CERT_DIR: `/nowhere:${folder}` },
    { NODE_EXTRA_CA_CERTS: bundle },
  ])
    expect(await version(env as Record<string, string>)).toMatch(/^1\./);

  const { clusters } = JSON.parse((await testCluster()).kubeconfigText());
  const pinned = editKubeconfig(cluster, ({ cluster: entry }) => {
    entry["certificate-authority-data"] = clusters[0].cluster["certificate-authority-data"];
  });
  await expect(version({ SSL_CERT_FILE: bundle }, pinned)).rejects.toThrow(/certificate/);
});

test.each([301, 302, 307, 308])(
  "a %d on the same host is followed with the method, the body and the dry run",
  async (status) => {
    const set = await ownConfigMaps();
    const { cluster } = await proxied((request) => {
      if (!request.url.startsWith("/moved"))
        return { status, headers: { location: `/moved${request.url.split("?")[0]}` } };
      request.url = request.url.slice("/moved".length);
    });
    await cluster.apply(set.address("a"), set.object("a"), { fieldManager: "test", dryRun: true });
    expect(await cluster.get(set.address("a"))).toBeUndefined();
    await cluster.apply(set.address("a"), set.object("a", { a: "1" }), { fieldManager: "test" });
    expect(await cluster.list(set.selection)).toMatchObject([{ data: { a: "1" } }]);
  },
);

test("another host gets no request, and a loop ends", async () => {
  const elsewhere = await startProxy(testKubeconfig());
  afterTest(() => elsewhere.close());
  const { server } = JSON.parse(readFileSync(elsewhere.kubeconfig, "utf8")).clusters[0].cluster;
  const redirected = async (location: string) =>
    (await proxied(() => ({ status: 307, headers: { location } }), { retryWindow: 200 })).cluster.discovery.version();
  await expect(redirected(`${server}/version?token=x`)).rejects.toThrow(`to ${server}, which doesn't get`);
  await expect(redirected("/version")).rejects.toThrow("10 times in a row");
  expect(elsewhere.requests).toEqual([]);
});

test("what a credential plugin says on standard error is passed on while it waits", async () => {
  const admin = await testCluster();
  const seen = path.join(scratchDirectory(), "seen");
  const script = `console.error("Enter the code ABCD"); const timer = setInterval(() => {
    if (require("fs").existsSync(${JSON.stringify(seen)})) clearInterval(timer), console.log(process.env.ANSWER); }, 10);`;
  const kubeconfig = editKubeconfig(admin, (entries) => {
    const env = [{ name: "ANSWER", value: JSON.stringify({ status: { token: entries.user.token ?? "anyone" } }) }];
    entries.user = { exec: { command: process.execPath, args: ["-e", script], env } };
  });
  const stderr = jest.spyOn(process.stderr, "write").mockImplementation(() => (writeFileSync(seen, ""), true));
  afterTest(() => stderr.mockRestore());
  await (await open({ kubeconfig })).discovery.version();
  expect(stderr).toHaveBeenCalledWith("Enter the code ABCD\n");
});
