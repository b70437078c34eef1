import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createJiti } from "jiti";
import { Stack, yaml } from "keelson";
import * as keelson from "keelson";
import { WebService } from "keelson/patterns";
import { type Sandbox, startSandbox } from "../../sandbox/src";
import { writeCrdClasses } from "../../schema/src";
import { describeWithShared } from "@test-support/shared-data";
import { parseManifests } from "../src";
import { IMAGE, changes, kubectl, ok, scratchDirectory } from "@test-support/stacks";

/** An object without our marks, and without what the server or a controller makes up anew each time. */
function comparable({ status: _, metadata, ...object }) {
  const lasting = (map = {}) =>
    Object.entries(map).filter(([key]) => !/^keelson\/|^deployment\.kubernetes\.io\/revision$/.test(key));
  const { name, namespace, labels, annotations, uid } = metadata;
  if (object.kind === "Service") {
    const { clusterIP: _ip, clusterIPs: _ips, healthCheckNodePort: _port, ...spec } = object.spec;
    object.spec = { ...spec, ports: spec.ports.map(({ nodePort: _, ...port }) => port) };
  }
  return JSON.parse(
    JSON.stringify({
      ...object,
      name,
      namespace,
      labels: lasting(labels),
      annotations: lasting(annotations),
    }).replaceAll(uid, "uid"),
  );
}

describeWithShared("manifests", "release manifests", (folder) => {
  // They hold cluster-scoped objects under fixed names, and a webhook for every Ingress, so they get a cluster of their own.
  let sandbox: Sandbox;
  beforeAll(
    async () => void (sandbox = await startSandbox({ version: process.env.KEELSON_TEST_KUBE_VERSION || undefined })),
  );
  afterAll(() => sandbox?.stop());
  const run = (...args: string[]) => kubectl(args, { kubeconfig: sandbox.kubeconfig });
  const stackOf = (name, program, onEvent?) => new Stack({ name, kubeconfig: sandbox.kubeconfig, program, onEvent });
  const objectsIn = (json: string) => (json ? JSON.parse(json).items : []);

  async function lifeCycle(
    name,
    count,
    { onEvent = undefined as any, whileDeployed = async () => {}, allowDataLoss = false } = {},
  ) {
    const file = join(folder, name);
    const stack = stackOf(name, () => void new yaml.ConfigFile("all", { file }), onEvent);
    const live = async () => objectsIn(await run("get", "-f", file, "-o", "json", "--ignore-not-found"));
    expect((await ok(stack.preview())).summary).toMatchObject({ create: count, same: 0 });
    await ok(stack.up());
    expect(changes(await ok(stack.preview()))).toEqual([]);
    expect(changes(await ok(stack.preview({ verify: true })))).toEqual([]);
    const ours = (await live()).map(comparable);
    await whileDeployed();
    await ok(stack.destroy({ allowDataLoss }));
    expect(await live()).toEqual([]);

    const theirs = objectsIn(await run("apply", "--server-side", "-f", file, "-o", "json")).map(comparable);
    // A Job that deletes itself when it ends is no longer there to compare.
    expect(ours).toEqual(theirs.filter(({ spec }) => spec?.ttlSecondsAfterFinished !== 0));
    expect(theirs).toHaveLength(count);
  }

  test.concurrent(
    "Online Boutique lands as with kubectl, settles and goes",
    () => lifeCycle("online-boutique.yaml", 35),
    240_000,
  );

  test.concurrent(
    "ingress-nginx lands as with kubectl, settles and goes",
    async () => {
      // No container really runs, so the test makes the Secret that the admission Job would.
      const onEvent = ({ type, step, state }) => {
        if (type === "step" && step.kind === "Namespace" && step.op === "create" && state === "done")
          void run("create", "secret", "generic", "ingress-nginx-admission", "-n", "ingress-nginx");
      };
      await lifeCycle("ingress-nginx.yaml", 19, { onEvent, allowDataLoss: true });
    },
    240_000,
  );

  test.concurrent(
    "the Gateway API lands as with kubectl, and an HTTPRoute of imported classes deploys",
    async () => {
      const file = join(folder, "gateway-api/gateway.networking.k8s.io_httproutes.yaml");
      const classes = scratchDirectory();
      writeCrdClasses(
        parseManifests(readFileSync(file), file).map(({ object }) => object),
        classes,
      );
      const jiti = createJiti(__filename, { virtualModules: { keelson }, fsCache: false, tryNative: false });
      const { HTTPRoute } = jiti(join(classes, "gateway.networking.k8s.io/v1/HTTPRoute.ts"));
      const stack = stackOf("route", () => {
        const spec = { parentRefs: [{ name: "edge" }], rules: [{ backendRefs: [{ name: "web", port: 80 }] }] };
        const route = { host: "shop.example.com", path: "/api", gateway: { name: "edge", sectionName: "https" } };
        new WebService("shop", { image: IMAGE, port: 8080, route });
        return { weight: new HTTPRoute("web", { spec }).spec.rules[0].backendRefs[0].weight };
      });
      await lifeCycle("gateway-api", 12, {
        async whileDeployed() {
          expect((await ok(stack.up())).outputs).toEqual({ weight: 1 });
          expect(changes(await ok(stack.preview({ verify: true })))).toEqual([]);
          await ok(stack.destroy());
        },
      });
    },
    240_000,
  );
});
