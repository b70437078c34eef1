// Needs a cluster whose pods reach the API server, and an image of Node.js there: name it in KEELSON_TEST_NODE_IMAGE.
import { project } from "@test-support/project";
import {
  REPAIR,
  bindDeployer,
  createNamespace,
  kubectl,
  maps,
  ok,
  other,
  stateful,
  testKubeconfig,
  until,
} from "./support";

const image = process.env.KEELSON_TEST_NODE_IMAGE;

(image ? test : test.skip)(
  "the controller runs as a restricted pod with its own role, and leaves the stacks when it goes",
  async () => {
    const home = await createNamespace();
    await kubectl(["label", "namespace", home, "pod-security.kubernetes.io/enforce=restricted"]);
    const { keelson } = project({}, { KUBECONFIG: testKubeconfig() });
    const stack = await stateful({ reconcile: REPAIR });
    await bindDeployer(stack.namespace, "admin", stack.namespace);
    await ok(stack.with(maps({ a: "1", b: "1" })).up());
    const isRepaired = () => until(async () => JSON.stringify(await stack.values()) === '{"a":"1","b":"1"}');

    expect(await keelson("controller", "install", "-n", home, "--image", image!, "--replicas", "2")).toMatchObject({
      code: 0,
      err: "",
    });
    await other(stack, "kubectl-edit").patch("ConfigMap", "a", { data: { value: "x" } });
    await isRepaired();

    const pods = JSON.parse(await kubectl(["get", "pods", "-n", home, "-o", "json"])).items;
    const metrics: string[] = await Promise.all(
      pods.map(async ({ status }) => (await fetch(`http://${status.podIP}:8080/metrics`)).text()),
    );
    const leads = metrics.map((text) => /^keelson_controller_leader 1$/m.test(text));
    expect(leads.toSorted()).toEqual([false, true]);
    expect(metrics[leads.indexOf(true)]).toContain(`keelson_stack_healthy{state_namespace="${stack.namespace}"`);

    await kubectl(["delete", "pod", "-n", home, pods[leads.indexOf(true)].metadata.name]);
    await other(stack).delete("ConfigMap", "b");
    await isRepaired();

    expect(await keelson("controller", "uninstall", "-n", home, "--yes")).toMatchObject({ code: 0, err: "" });
    expect(
      await kubectl([
        "get",
        "deployments,clusterroles",
        "-n",
        home,
        "-l",
        "app.kubernetes.io/name=keelson-controller",
        "-o",
        "name",
      ]),
    ).toBe("");
    await ok(stack.with(maps({ a: "1", b: "1" })).preview({ expectNoChanges: true }));
    expect((await stack.with().revisions()).repairs).toHaveLength(2);
  },
);
