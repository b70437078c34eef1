import { once } from "node:events";
import net from "node:net";
import { ConnectionPool, connect, whoAmI } from "@keelson/cluster";
import { KNOWN } from "../../engine/src/session/connection";
import { createNamespace, editKubeconfig, testCluster, testKubeconfig, until } from "@test-support/stacks";

test("connections of one pool act as different users, and none keeps the groups that the kubeconfig impersonates", async () => {
  const kubeconfig = editKubeconfig(await testCluster(), ({ user }) =>
    Object.assign(user, { as: "root", "as-groups": ["system:masters"] }),
  );
  const pool = new ConnectionPool();
  const [plain, alice] = await Promise.all(
    [undefined, "alice"].map((impersonate) => connect({ kubeconfig, impersonate }, pool)),
  );
  expect([await whoAmI(plain), await whoAmI(alice)]).toEqual(["root", "alice"]);
  await expect(alice.list({ resource: KNOWN.secrets })).rejects.toMatchObject({ status: 403 });
  [plain, alice].forEach((one) => one.close());
});

test("multiplexed watches share their connections, keep only what is asked for, and survive a cut", async () => {
  const [admin, namespace] = await Promise.all([testCluster(), createNamespace()]);
  const sockets = new Set<net.Socket>();
  const relay = net.createServer((socket) => {
    const upstream = net.connect(Number(new URL(admin.target.server).port), "127.0.0.1");
    sockets.add(socket.on("close", () => (sockets.delete(socket), upstream.destroy())).on("error", () => {}));
    socket.pipe(upstream.on("error", () => socket.destroy())).pipe(socket);
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  const server = `https://127.0.0.1:${(relay.address() as net.AddressInfo).port}`;
  const kubeconfig = editKubeconfig(
    await connect({ kubeconfig: testKubeconfig() }),
    ({ cluster }) => (cluster.server = server),
  );
  const trim = ({ apiVersion, kind, metadata }) => ({ apiVersion, kind, metadata });
  const cluster = await connect({ kubeconfig, multiplexWatches: true, concurrency: 1, watchSeconds: 300, trim });
  const mirrors = Array.from({ length: 150 }, (_, index) =>
    cluster.follow({ resource: KNOWN.configMaps, namespace, fieldSelector: `metadata.name=map-${index}` }),
  );
  await Promise.all(mirrors.map(({ synced }) => synced));
  const appears = async (index: number) => {
    await admin.create(
      { resource: KNOWN.configMaps, namespace },
      { metadata: { name: `map-${index}` }, data: { a: "1" } },
    );
    return until(() => mirrors[index].get(namespace, `map-${index}`));
  };
  expect(await appears(149)).not.toHaveProperty("data");
  // One connection for the lists, and one for each hundred watches.
  expect(sockets.size).toBe(3);
  sockets.forEach((socket) => socket.destroy());
  await Promise.all([appears(0), appears(148)]);
  cluster.close();
  await until(() => sockets.size === 0);
  relay.close();
});
