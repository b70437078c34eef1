import * as k from "keelson";
import { ScheduledTask, Task, WebService, Worker } from "keelson/patterns";
import { until } from "@test-support/objects";
import { IMAGE as image, changes, failure, ok, testStack } from "@test-support/stacks";

// The sandbox's node runs no container.
const onRealNode = process.env.KEELSON_TEST_REAL_NODE ? test : test.skip;

onRealNode("each variable, argument and file reaches the container as it was given", async () => {
  const stack = await testStack();
  const texts = [
    "$(A)",
    "$$",
    "$$$",
    "$$(A)",
    "a$",
    "$A",
    "$(",
    "$(echo $$) $(A)",
    "$(KUBERNETES_SERVICE_HOST)",
    "",
    " \n'\"é",
  ];
  const values: any[] = [...texts, 0, 1.5, false];
  const forms = {
    PLAIN: (value: any) => value,
    OUTPUT: k.output,
    PROMISE: async (value: any) => value,
    SECRET: k.secret,
  };
  const oddNames = ["my.key-1", "file.etc-a", "constructor", "..a"];
  const expected = [
    ...Object.keys(forms).flatMap((form) => values.map((value, index) => `${form}_${index}=${value}`)),
    ...oddNames.map((name) => `${name}=of ${name}`),
  ];
  const program = () => {
    const env = Object.fromEntries([
      ["A", "expanded"],
      ...Object.entries(forms).flatMap(([form, wrap]) =>
        values.map((value, index) => [`${form}_${index}`, wrap(value)]),
      ),
      ...oddNames.map((name) => [name, k.secret(`of ${name}`)]),
    ]);
    const script = "for file in /proc/$$/environ /proc/$$/cmdline /etc/a /etc/b; do base64 -w0 $file; echo; done";
    new Task("task", {
      image,
      env,
      command: k.output(["sh", "-c", script, "$(A)"]),
      args: [...values, ...values.map(k.output)],
      files: { "/etc/a": k.secret(texts.join()), "/etc/b": texts.join() },
      retries: 0,
    });
  };
  await ok(stack.with(program).up());
  const log = await stack.kubectl(["logs", "job/task"]);
  const [env, args, ...files] = log
    .trim()
    .split("\n")
    .map((line) => Buffer.from(line, "base64").toString());
  expect(env!.split("\0")).toEqual(expect.arrayContaining(expected));
  expect(args!.split("\0").slice(3, -1)).toEqual(["$(A)", ...values, ...values].map(String));
  expect(files).toEqual([texts.join(), texts.join()]);
  await ok(stack.with(program).preview({ expectNoChanges: true }));
});

test("workloads whose pods shared their labels are told apart, and none is replaced or restarted", async () => {
  const stack = await testStack();
  const labels = { "app.kubernetes.io/instance": "shop" };
  const template = { metadata: { labels } };
  const program =
    ({ shared = false, command = "true" }) =>
    () => {
      const pod = { terminationGracePeriodSeconds: 1 };
      const disruptionBudget = shared ? { spec: { selector: { matchExpressions: null! } } } : undefined;
      const serve = ["httpd", "-f", "-p", "8080"];
      new WebService("shop", { image, command: serve, port: 8080, replicas: 2, overrides: { pod, disruptionBudget } });
      const job = shared ? { spec: { template } } : undefined;
      new Task("shop", { image, command: [command], overrides: { job } });
      const cronJob = shared ? { spec: { jobTemplate: { spec: { template } } } } : undefined;
      new ScheduledTask("shop", { image, schedule: "@yearly", overrides: { cronJob } });
    };
  const pods = () => stack.kubectl(["get", "pods", "--output=name"]);
  const selected = () => stack.kubectl(["get", "pods", "--selector=app.kubernetes.io/instance=shop", "--output=name"]);
  await ok(stack.with(program({ shared: true })).up());
  const before = await pods();

  expect(changes(await ok(stack.with(program({})).up()))).toEqual([
    "update CronJob/shop",
    "update PodDisruptionBudget/shop",
  ]);
  expect(await pods()).toBe(before);
  await until(async () => (await stack.get("PodDisruptionBudget", "shop")).status.disruptionsAllowed === 1);
  await ok(stack.with(program({})).preview({ expectNoChanges: true, verify: true }));

  expect(changes(await ok(stack.with(program({ command: "echo" })).up()))).toEqual(["replace Job/shop"]);
  expect((await selected()).trim().split("\n")).toHaveLength(2);
});

test("a variable that turns out to be secret only during the deployment is not written to the workload", async () => {
  const stack = await testStack();
  const program = () => {
    const { clusterIP } = new k.Service("db", { spec: { ports: [{ port: 80 }] } }).spec;
    new Worker("w", { image, env: { URL: clusterIP.apply((ip) => k.secret(`db://me:hunter2@${ip}`)) } });
  };
  expect(await failure(stack.with(program).up())).toMatch(/URL has turned out to be secret. Wrap it in secret\(\)/);
  expect(await stack.get("Deployment", "w")).toBeUndefined();
});

test("a hardened workload passes the restricted standard, and its account has its permissions and no others", async () => {
  const stack = await testStack();
  await stack.kubectl(["label", "namespace", stack.namespace, "pod-security.kubernetes.io/enforce=restricted"]);
  const permissions = [{ apiGroups: [""], resources: ["configmaps"], verbs: ["get"] }];
  const common = { image, hardened: true, user: 1000, files: { "/etc/own": k.secret("x") } };
  const program = () => {
    const overrides = { pod: { terminationGracePeriodSeconds: 1 } };
    new WebService("web", { ...common, command: ["httpd", "-f", "-p", "8080"], port: 8080, permissions, overrides });
    new Task("task", { ...common, command: ["sh", "-c", 'test "$(id -u) $(cat /etc/own)" = "1000 x"'], retries: 0 });
  };
  expect((await ok(stack.with(program).up())).warnings).toEqual([]);
  const account = (await stack.get("Deployment", "web")).spec.template.spec.serviceAccountName;
  const asPod = (kind: string) =>
    stack.kubectl(["get", kind, "none", `--as=system:serviceaccount:${stack.namespace}:${account}`]);
  await expect(asPod("configmap")).rejects.toThrow("NotFound");
  await expect(asPod("secret")).rejects.toThrow("Forbidden");
  await ok(stack.with(program).preview({ expectNoChanges: true, verify: true }));
});
