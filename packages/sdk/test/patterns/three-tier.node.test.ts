import { readFileSync } from "node:fs";
import { IMAGE, claimSpec, other, scratchDirectory, testKubeconfig, testStack, until } from "@test-support/objects";
import { BIN, ROOT, project } from "@test-support/project";

// The sandbox's node runs no container to connect to.
const onRealNode = process.env.KEELSON_TEST_REAL_NODE ? test : test.skip;

onRealNode(
  "the example deploys, and logs, exec and port-forward reach it, also across a rollout",
  async () => {
    const stack = await testStack();
    const source = readFileSync(`${ROOT}/examples/three-tier/stack.ts`, "utf8");
    const settings = `namespace: ${stack.namespace}\nstateNamespace: ${stack.namespace}\nconfig: { image: "${IMAGE}" }\n`;
    const { keelson, start, write } = project(
      { "stack.ts": source, "keelson.default.yaml": settings },
      { KUBECONFIG: testKubeconfig() },
    );
    const started = (...args: string[]) => start(process.execPath, [BIN, ...args]);

    // This cluster has no provisioner and no ingress controller.
    const { accessModes, resources } = claimSpec();
    const spec = { accessModes, capacity: resources.requests, hostPath: { path: scratchDirectory() } };
    await other(stack).create({ kind: "PersistentVolume", metadata: { name: stack.name }, spec });
    const first = keelson("up", "--logs");
    await Promise.race([first, until(() => stack.get("Ingress", "web"))]);
    await other(stack).patch(
      "Ingress",
      "web",
      { status: { loadBalancer: { ingress: [{ ip: "192.0.2.1" }] } } },
      "status",
    );
    const { code, out, err } = await first;
    expect([code, err]).toEqual([0, ""]);
    expect(out).toMatch(/migrate-\w+ \| migrating db\.[\w-]+\.svc:5432 with \[secret\]/);
    expect(out).toContain("db-0 | serving");

    expect((await keelson("logs")).out).toMatch(/^migrate-\w+ \| migrating .* with \[secret\]$/m);
    expect(await keelson("logs", "db", "--since", "1h")).toMatchObject({ code: 0, out: "db-0 | serving\n" });

    const shell = started("exec", "db", "--", "sh", "-c", 'cat >/data/x; cat /data/x; echo "$0" >&2; exit 7', "--json");
    shell.child.stdin.end("piped $(text)");
    expect(await shell.ended).toMatchObject({
      code: 7,
      out: "piped $(text)",
      err: expect.stringContaining("--json\n"),
    });
    expect(await keelson("exec", "db", "--", "no-such-program")).toMatchObject({
      code: 1,
      err: expect.stringContaining("no-such-program"),
    });

    const [forward, following] = [started("port-forward", "web", "0"), started("logs", "web", "--follow")];
    const address = await until(async () => /127\.0\.0\.1:\d+/.exec(forward.printed.out)?.[0]);
    const page = async () => (await fetch(`http://${address}`)).text();
    expect(await page()).toBe("Welcome to the shop\n");
    const servers = () => following.printed.out.trim().split("\n").length;
    await until(async () => servers() >= 2);
    const before = servers();
    write("stack.ts", source.replace("files, after", 'files: { "/srv/index.html": "Back in the shop\\n" }, after'));
    expect(await keelson("up", "--target", "web")).toMatchObject({ code: 0 });
    expect(await page()).toBe("Back in the shop\n");
    await until(async () => servers() > before);
    for (const { child, ended } of [forward, following]) {
      child.kill("SIGINT");
      expect((await ended).code).toBe(0);
    }
    expect(new Set(following.printed.out.trim().split("\n")).size).toBe(servers());
  },
  240_000,
);
