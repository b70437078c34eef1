import { Deployment, HorizontalPodAutoscaler, StatefulSet } from "keelson";
import { NO_WAIT, deploy, other, testStack, workload } from "@test-support/objects";

/** Its pods find no node, which spares the cluster their starting. */
const parked = (spec: object = {}) => {
  const result = workload("web", {}, spec);
  result.template.spec.nodeSelector = { nowhere: "yes" };
  return result;
};

describe("an autoscaler", () => {
  const scaled =
    (replicas: number | undefined, autoscaled: boolean, Kind: any = Deployment) =>
    () => {
      new Kind("web", { spec: parked({ replicas }) });
      const scaleTargetRef = {
        apiVersion: "apps/v1",
        kind: Kind === Deployment ? "Deployment" : "StatefulSet",
        name: "web",
      };
      if (autoscaled) new HorizontalPodAutoscaler("web", { spec: { scaleTargetRef, maxReplicas: 9 } });
    };
  const scale = (stack: any, replicas: number) =>
    other(stack, "kube-controller-manager").patch("Deployment", "web", { spec: { replicas } }, "scale");
  const replicas = async (stack: any, kind = "Deployment") => (await stack.get(kind, "web")).spec.replicas;

  test.concurrent.each([5, 0])("that scales to %i keeps the count, until it is removed", async (count) => {
    const stack = await testStack();
    await deploy(stack, scaled(2, true));
    await scale(stack, count);
    await deploy(stack, scaled(2, true), []);
    await deploy(stack, scaled(3, true), [], { ...NO_WAIT, forceConflicts: true });
    expect(await replicas(stack)).toBe(count);
    expect(JSON.stringify(stack.events)).toContain(`spec.replicas stays at ${count}, not 3`);
    await deploy(stack, scaled(3, false), ["delete HorizontalPodAutoscaler/web", "update Deployment/web"]);
    expect(await replicas(stack)).toBe(3);
  });

  test.concurrent.each([
    ["Deployment", Deployment],
    ["StatefulSet", StatefulSet],
  ])("that takes a %s over from replicas finds the count as it was", async (kind, Kind) => {
    const stack = await testStack();
    await deploy(stack, scaled(4, false, Kind));
    await deploy(stack, scaled(undefined, true, Kind), ["create HorizontalPodAutoscaler/web"]);
    expect((await stack.get(kind, "web")).metadata.generation).toBe(1);
    await deploy(stack, scaled(undefined, false, Kind), ["delete HorizontalPodAutoscaler/web"]);
    expect(await replicas(stack, kind)).toBe(4);
  });

  test.concurrent("of someone else's counts too, and only for its own target", async () => {
    const stack = await testStack();
    await deploy(stack, scaled(2, false));
    const autoscaler = (kind: string) => ({
      kind: "HorizontalPodAutoscaler",
      metadata: { name: "theirs" },
      spec: { scaleTargetRef: { apiVersion: "apps/v1", kind, name: "web" }, maxReplicas: 9 },
    });
    await other(stack).apply(autoscaler("Deployment"));
    await scale(stack, 3);
    await deploy(stack, scaled(2, false), []);
    await other(stack).apply(autoscaler("StatefulSet"));
    await deploy(stack, scaled(2, false), ["update Deployment/web"]);
    expect(await replicas(stack)).toBe(2);
  });
});
