import { changes, liveObject } from "@test-support/stacks";
import { runExample } from "@test-support/examples";

test.concurrent("the guestbook example deploys three tiers, and gives the frontend's address", async () => {
  await runExample("guestbook", ["--config", "replicas=2"], async ({ summary, outputs }) => {
    const { status } = await liveObject("Service", "frontend", "guestbook");
    expect([summary.create, outputs.url]).toEqual([7, `http://${status.loadBalancer.ingress[0].ip}`]);
    expect((await liveObject("Deployment", "frontend", "guestbook")).status.availableReplicas).toBe(2);
  });
  expect(await liveObject("Namespace", "guestbook")).toBeUndefined();
});

test.concurrent("the config-rollout example restarts its pods for a new greeting", () =>
  runExample("config-rollout", [], async (first, run) => {
    const second = await run("up", "--config", "greeting=Welcome");
    expect(changes(second)).toEqual(["update ConfigMap/site", "update Deployment/greeter"]);
    expect([first.outputs.generation, second.outputs.generation]).toEqual([1, 2]);
  }),
);

test.concurrent("the crd example deploys a kind along with its instance", () =>
  runExample("crd", [], async ({ outputs }) => expect(outputs).toEqual({ id: "backups/nightly", keep: 7 })),
);
