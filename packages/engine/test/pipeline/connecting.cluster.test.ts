import { readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { connect } from "@keelson/cluster";
import { startSandbox } from "@keelson/sandbox";
import { ConfigMap, Deployment, Stack, type StackEvent } from "keelson";
import { changes, editKubeconfig, failure, maps, ok, proxy, scratchDirectory, stateful } from "@test-support/state";
import { testCluster, testKubeconfig, workload, writes } from "@test-support/state";

test.concurrent("of a list of kubeconfigs the first definition wins, and a missing file is passed over", async () => {
  const [stack, route] = await Promise.all([stateful(), proxy()]);
  const files = [join(scratchDirectory(), "missing"), route.kubeconfig, route.kubeconfig, testKubeconfig()];
  await ok(stack.with(maps({ a: "1" }), { kubeconfig: files.join(delimiter) }).up());
  expect(route.requests.filter((request) => writes(request, "/a"))).toHaveLength(1);
});

test.concurrent("a plugin's token that is refused in mid-run is renewed once for all requests", async () => {
  const stack = await stateful();
  const { token } = JSON.parse((await testCluster()).kubeconfigText()).users[0].user;
  let valid = "Bearer t1";
  const route = await proxy((request) => {
    if (writes(request, "/a")) valid = "Bearer t2";
    if (request.headers.authorization !== valid) return { status: 401 };
    request.headers.authorization = token ? `Bearer ${token}` : "";
  });
  const log = join(scratchDirectory(), "runs");
  writeFileSync(log, "");
  const script = `fs.appendFileSync(process.argv[1], "x");
    console.log(JSON.stringify({ status: { token: "t" + fs.statSync(process.argv[1]).size } }))`;
  const exec = {
    ...{ apiVersion: "client.authentication.k8s.io/v1", interactiveMode: "Never" },
    ...{ command: process.execPath, args: ["-e", script, log] },
  };
  const kubeconfig = editKubeconfig(
    await connect({ kubeconfig: route.kubeconfig }),
    (entries) => (entries.user = { exec }),
  );
  await ok(stack.with(maps({ a: "1", b: "1", c: "1" }), { kubeconfig }).up());
  expect(readFileSync(log, "utf8")).toBe("xx");
});

test.concurrent("a server under a path gets every request there, watches included", async () => {
  const stack = await stateful();
  const route = await proxy((request) => {
    if (!request.url.startsWith("/clusters/one/")) return { status: 400 };
    request.url = request.url.slice("/clusters/one".length);
  });
  const kubeconfig = editKubeconfig(await connect({ kubeconfig: route.kubeconfig }), ({ cluster }) => {
    cluster.server += "/clusters/one/";
  });
  await ok(stack.with(() => void new Deployment("web", { spec: workload("web") }), { kubeconfig }).up());
  expect(route.requests.some(({ watch, status }) => watch && status === 200)).toBe(true);
});

test.concurrent("no kubeconfig, an unknown context and a server that is down are one line each", async () => {
  const [stack, down] = await Promise.all([stateful(), proxy()]);
  await down.close();
  for (const [connection, message] of [
    [{ kubeconfig: join(scratchDirectory(), "missing") }, /missing/],
    [{ context: "typo" }, /typo/],
    [{ kubeconfig: down.kubeconfig }, /^Can't reach .* refused/],
  ] as const) {
    const { errors, warnings } = await stack.with(maps({ a: "1", b: "1" }), connection).up();
    expect([errors, warnings]).toEqual([[expect.stringMatching(message)], []]);
    expect(errors[0]).not.toContain("\n");
  }
  expect(await stack.values()).toEqual({});
});

describe("on a second cluster", () => {
  let sandbox: Awaited<ReturnType<typeof startSandbox>>;
  beforeAll(
    async () => void (sandbox = await startSandbox({ version: process.env.KEELSON_TEST_KUBE_VERSION || undefined })),
  );
  afterAll(() => sandbox.stop());

  test("a plan that was saved on the first is refused", async () => {
    const [options, plan] = [{ name: "elsewhere", program: maps({ a: "1" }) }, join(scratchDirectory(), "plan")];
    const places = { namespace: "default", stateNamespace: "default" };
    await ok(new Stack({ ...options, ...places, kubeconfig: testKubeconfig() }).preview({ savePlan: plan }));
    const there = new Stack({ ...options, ...places, kubeconfig: sandbox.kubeconfig });
    expect(await failure(there.up({ plan }))).toContain("it was made on another cluster");
  });

  test.each(["plan", "write", "wait"])("a run survives a restart of the API server in mid-%s", async (phase) => {
    let restart: Promise<void> | undefined;
    let failed = false;
    const program = () => {
      // The Deployment is ready only for a run that has lived through the outage, if that is to hit the wait.
      const waitUntil = (live: any) => live.status?.availableReplicas === 1 && (failed || phase !== "wait");
      const web = new Deployment(phase, { spec: workload(phase) }, { waitUntil });
      for (let index = 0; index < 30; index++) new ConfigMap(`${phase}-${index}`, {}, { dependsOn: web });
    };
    const onEvent = (event: StackEvent) => {
      failed ||= event.type === "request" && event.status === undefined;
      const moments: Record<string, boolean> = {
        plan: event.type === "request" && event.url.includes("dryRun"),
        write: event.type === "step" && event.state === "started" && event.step.kind === "ConfigMap",
        wait: event.type === "step" && event.state === "waiting",
      };
      if (moments[phase]) restart ??= sandbox.restartApiServer();
    };
    const stack = new Stack({ name: phase, kubeconfig: sandbox.kubeconfig, program, onEvent });
    expect((await ok(stack.up({ parallel: 1 }))).summary.create).toBe(31);
    await restart;
    expect(failed).toBe(true);
    expect(changes(await ok(stack.preview({ verify: true })))).toEqual([]);
  });
});
