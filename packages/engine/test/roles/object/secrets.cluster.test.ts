import { ConfigMap, Deployment, Job, Secret, Service, secret } from "keelson";
import {
  NO_WAIT,
  customKind,
  declare,
  deploy,
  failure,
  jobSpec,
  ok,
  other,
  testStack,
  workload,
} from "@test-support/objects";

const [PIN, WORD, NEXT] = [123456789, 'hunter2 "is" long', "correct-horse"];
const LEAK = new RegExp(
  [
    "123456789",
    "1\\.23456789",
    "hunter2",
    NEXT,
    ...[PIN, WORD, NEXT].map((value) => btoa(String(value)).slice(0, 12)),
  ].join("|"),
);
const hidden = (value: unknown): any => secret(value);
const web = (container: object) => new Deployment("web", { spec: workload("web", container, { replicas: 0 }) });

test.concurrent.each<[string, () => unknown]>([
  ["a number in stringData", () => new Secret("s", { stringData: { pin: PIN as any } })],
  ["a number in data", () => new Secret("s", { data: { pin: PIN as any } })],
  ["plain text in data", () => new Secret("s", { data: { pin: WORD } })],
  ["a list in data", () => new Secret("s", { data: [WORD] as any })],
  [
    "a malformed docker config",
    () => new Secret("s", { type: "kubernetes.io/dockerconfigjson", stringData: { ".dockerconfigjson": WORD } }),
  ],
  ["a secret number in a ConfigMap", () => new ConfigMap("c", { data: { pin: hidden(PIN) } })],
  ["a secret that is no label", () => new ConfigMap("c", { metadata: { labels: { a: hidden(WORD) } } })],
  ["a secret number in env", () => web({ env: [{ name: "PIN", value: hidden(PIN) }] })],
  ["a secret that is no quantity", () => web({ resources: { limits: { cpu: hidden(WORD) } } })],
  ["a long secret that is no pull policy", () => web({ imagePullPolicy: hidden(WORD.repeat(30)) })],
  ["a long secret in place of a list", () => web({ args: hidden(WORD.repeat(30)) })],
  ["a secret that is no port", () => new Service("s", { spec: { ports: [{ port: hidden(PIN) }] } })],
])("the refusal of %s doesn't show it", async (_, declaration) => {
  const stack = await testStack({ namespace: "default" });
  const result = await stack.with(() => void declaration()).preview();
  expect(result.errors[0]).toMatch(/^\w+ default\/\w+ \(.*secrets.cluster.test.ts:\d+\): /);
  expect(JSON.stringify([result, stack.events])).not.toMatch(LEAK);
});

test.concurrent("secrets stay hidden as they come, drift, change, force a replacement and go", async () => {
  const stack = await testStack();
  const { definition, instance } = customKind();
  const program = (value?: string) => () => {
    const env = [{ name: "PLAIN", value: "visible" }, ...(value ? [{ name: "KEY", value: hidden(value) }] : [])];
    web({ env });
    new ConfigMap("c", { data: value ? { key: hidden(value) } : {} });
    new Secret("s", { immutable: true, stringData: value ? { key: value } : {} });
    const spec = jobSpec("true", {}, { suspend: true });
    spec.template.spec.containers[0].env = env;
    new Job("job", { spec });
    declare(definition);
    declare(instance("t", { users: value ? [{ password: hidden(value) }] : [] }));
  };
  const results = [await deploy(stack, program(WORD))];
  await other(stack, "kubectl-edit").patch("ConfigMap", "c", { data: { key: String(PIN) } });
  results.push(await stack.with(program(WORD)).status(), await stack.with(undefined, { program: undefined }).status());
  const shown = await ok(stack.with(program(NEXT), { onEvent: undefined }).preview({ showSecrets: true }));
  results.push(await deploy(stack, program(NEXT)), await deploy(stack, program()), await ok(stack.with().destroy()));
  expect(JSON.stringify([results, stack.events])).not.toMatch(LEAK);
  expect(results[3].steps.find(({ name }) => name === "c")!.changes).toMatchObject([
    { path: "data.key", before: "[secret]", after: "[secret]" },
  ]);
  expect(JSON.stringify(shown)).toContain(NEXT);
});

test.concurrent("control codes from the cluster reach no message", async () => {
  const stack = await testStack();
  const annotations = { "meta.helm.sh/release-name": "evil\x1b[2J\x1b]0;title\x07\rname" };
  await other(stack, "helm").create({ kind: "ConfigMap", metadata: { name: "c", annotations } });
  const program = () => void new ConfigMap("c", {});
  expect(await failure(stack.with(program).up())).toContain("the Helm release evilname");
  const { steps, warnings } = await ok(stack.with(program).up({ ...NO_WAIT, adopt: true }));
  expect(steps[0].note).toBe("adopted from the Helm release evilname");
  expect(warnings.join()).toContain("helm uninstall evilname");
});
