import { Deployment, Job, NetworkPolicy, StatefulSet } from "keelson";
import { deploy, jobSpec, other, template, testStack, until, workload } from "@test-support/objects";
import { api } from "@test-support/state";
import { HOOKED, startWebhook } from "./webhook";

test.concurrent("egress rules that are added to a policy are enforced", async () => {
  const stack = await testStack();
  const program = (more: object) => () => new NetworkPolicy("web", { spec: { podSelector: {}, ...more } });
  for (const [more, policyTypes] of [
    [{}, ["Ingress"]],
    [{ egress: [{ ports: [{ port: 53 }] }] }, ["Ingress", "Egress"]],
    [{}, ["Ingress"]],
  ]) {
    await deploy(stack, program(more));
    expect((await stack.get("NetworkPolicy", "web")).spec.policyTypes).toEqual(policyTypes);
  }
});

test.concurrent(
  "the pull policy follows the tag, and a struct that loses its last field stays, in one rollout",
  async () => {
    const stack = await testStack();
    const program = (image: string, securityContext: object) => () =>
      new Deployment("web", {
        spec: workload("web", {}, { replicas: 0, template: template({ image, securityContext }) }),
      });
    await deploy(stack, program("web:1", { runAsUser: 5 }));
    await deploy(stack, program("web:latest", {}));
    const { spec } = await stack.get("Deployment", "web");
    expect(spec.template.spec.containers[0]).toMatchObject({ imagePullPolicy: "Always" });
    expect(spec.template.spec.containers[0].securityContext).toEqual({});
    await until(async () => (await stack.get("Deployment", "web")).status.observedGeneration > 1);
    expect((await api("GET", `/apis/apps/v1/namespaces/${stack.namespace}/replicasets`)).items).toHaveLength(2);
  },
);

test.concurrent("a default goes once the field that led to it is declared", async () => {
  const stack = await testStack();
  const program = (more: object) => () => new StatefulSet("db", { spec: workload("db", {}, { replicas: 0, ...more }) });
  await deploy(stack, program({}));
  await deploy(stack, program({ updateStrategy: { type: "RollingUpdate" } }));
  expect((await stack.get("StatefulSet", "db")).spec.updateStrategy).toEqual({ type: "RollingUpdate" });
});

test.concurrent("a Job whose image admission has rewritten is not run again for a label", async () => {
  const stack = await testStack();
  const webhook = await startWebhook(() => ({
    patch: [{ op: "replace", path: "/spec/template/spec/containers/0/image", value: "mirror/web:1" }],
  }));
  const configuration = webhook.configuration("Mutating", stack.namespace, "jobs");
  configuration.webhooks[0]!.rules[0]!.operations = ["CREATE"];
  await other(stack).create(configuration);
  const path = `/apis/batch/v1/namespaces/${stack.namespace}/jobs?dryRun=All`;
  await until(async () =>
    JSON.stringify(await api("POST", path, { metadata: { name: "probe", ...HOOKED }, spec: jobSpec() })).includes(
      "mirror",
    ),
  );
  const program =
    (chart: string, script = "true") =>
    () =>
      new Job("migrate", {
        metadata: { labels: { ...HOOKED.labels, chart } },
        spec: jobSpec(script, {}, { suspend: true }),
      });
  try {
    await deploy(stack, program("1"));
    await deploy(stack, program("2"), ["update Job/migrate"]);
    await deploy(stack, program("2", "false"), ["replace Job/migrate"]);
  } finally {
    await other(stack).delete("MutatingWebhookConfiguration", stack.namespace);
    webhook.close();
  }
});
