import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Secret, helm, secret } from "keelson";
import { changes, failure, ok, scratchDirectory, testStack, workload } from "@test-support/stacks";
import { chartOf, hook, release, settings, yamlOf } from "@test-support/helm";

const random = {
  "templates/settings.yaml": settings,
  "templates/secret.yaml": `apiVersion: v1
kind: Secret
metadata: {name: db}
data: {password: {{ randAlphaNum 16 | b64enc }}, user: YWRtaW4=}
stringData: {ca: {{ (genCA "x" 1).Cert | quote }} }
`,
  "templates/web.yaml": yamlOf({
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name: "web" },
    spec: workload("web", { env: [{ name: "DAY", value: "{{ now | date `2006` }}" }] }),
  }),
};
const chart = chartOf(random);
const password = async (stack) => (await stack.get("Secret", "db")).data.password;
const stateOf = async (stack, role) =>
  (await stack.kubectl(["get", "secrets", "-l", `keelson/state=${role}`, "-o", "name"])).split("\n").filter(Boolean);
const ownStack = async () => {
  const { name, namespace } = await testStack();
  return testStack({ name, namespace, stateNamespace: namespace });
};

test.concurrent("an unchanged release has an empty plan, and drift is repaired to what was deployed", async () => {
  const stack = await testStack();
  const deployed = stack.with(release(chart));
  await ok(deployed.up());
  const { data } = await stack.get("Secret", "db");
  expect(changes(await ok(deployed.up({ verify: true })))).toEqual([]);
  await stack.kubectl(["patch", "secret", "db", "-p", '{"stringData":{"password":"by hand"}}']);
  const repair = await ok(deployed.up());
  expect(repair.steps.flatMap((step) => step.changes ?? [])).toEqual([
    { path: "data.password", before: "[secret]", after: "[secret]", drift: "kubectl-patch", time: expect.any(String) },
  ]);
  await stack.kubectl(["delete", "secret", "db"]);
  await ok(deployed.up());
  expect((await stack.get("Secret", "db")).data).toEqual(data);
  expect(changes(await ok(stack.with(release(chart, {}, "renamed")).up()))).toEqual([]);
  expect(changes(await ok(stack.with(release(chartOf(random), {}, "renamed")).preview()))).toEqual([]);
  expect((await ok(deployed.revisions())).revisions.at(-1)?.ok).toBe(true);
});

test.concurrent(
  "a run that fails or is targeted is finished with the same values, and --atomic undoes them",
  async () => {
    const stack = await testStack();
    const failing = chartOf({
      ...random,
      "templates/hook.yaml": hook("Job", "check", "post-install,post-upgrade", {
        script: { "exit-code": "{{ .Values.code }}" },
      }),
    });
    await ok(stack.with(release(failing, { code: 0 })).up({ targets: ["Secret/db"] }));
    const first = await password(stack);
    expect(changes(await ok(stack.with(release(failing, { code: 0 })).up()))).not.toContain("update Secret/db");
    await failure(stack.with(release(failing, { code: 1 })).up({ atomic: true }));
    expect(await password(stack)).toBe(first);
    expect(changes(await ok(stack.with(release(failing, { code: 0 })).preview()))).not.toContain("update Secret/db");
    await failure(stack.with(release(failing, { code: 1 })).up());
    expect(changes(await ok(stack.with(release(failing, { code: 1 })).preview()))).toEqual(["create Job/check"]);
  },
);

test.concurrent("a saved plan applies, holds no secret, and is refused for other values", async () => {
  const stack = await testStack();
  const named = chartOf({
    ...random,
    "templates/named.yaml":
      "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c-{{ randAlpha 8 | lower }} }\ndata: { {{ randAlpha 8 }}: x }\n",
    "templates/derived.yaml":
      "apiVersion: v1\nkind: Secret\nmetadata: {name: derived}\nstringData: {h: {{ htpasswd `u` .Values.pw | quote }} }\n",
  });
  const program = (pw: string) => () => {
    const db = new helm.v4.Chart("demo", { chart: named, values: { pw: secret(pw) } }).getResource("v1/Secret", "db");
    new Secret("copy", { data: db.data });
  };
  const plan = join(scratchDirectory(), "plan.json");
  for (const pw of ["first-password", "second-password"]) {
    await ok(stack.with(program(pw)).preview({ savePlan: plan }));
    expect(readFileSync(plan, "utf8")).not.toMatch(/-password|CERTIFICATE/);
    expect(await failure(stack.with(program("another-password")).up({ plan }))).toContain(
      "derived has changed in the program",
    );
    await ok(stack.with(program(pw)).up({ plan }));
    expect(changes(await ok(stack.with(program(pw)).preview()))).toEqual([]);
  }
});

test.concurrent("renderings go with the revisions that name them, and a lost one is told of", async () => {
  const stack = await ownStack();
  const small = chartOf({ "templates/settings.yaml": settings });
  for (let v = 1; v <= 12; v++) await ok(stack.with(release(small, { v })).up());
  const stored = await stateOf(stack, "rendering");
  expect(stored).toHaveLength(10);
  await stack.kubectl(["delete", ...stored]);
  const result = await ok(stack.with(release(small, { v: 12 })).up());
  expect([changes(result), result.warnings]).toEqual([[], [expect.stringContaining("so it is rendered anew")]]);
  expect((await ok(stack.with(release(small, { v: 12 })).preview())).warnings).toEqual([]);
  await ok(stack.with().destroy());
  expect(await stateOf(stack, "rendering")).toEqual([]);
});

test.concurrent("a file that .helmignore leaves out is no reason to upgrade, and any other is", async () => {
  const stack = await testStack();
  const own = chartOf({
    ...random,
    ".helmignore": "*.bak\n",
    "templates/revision.yaml": settings.replace("settings", "revision").replace(".Values.v", ".Release.Revision"),
  });
  await ok(stack.with(release(own)).up());
  writeFileSync(join(own, "notes.bak"), "x");
  writeFileSync(join(own, ".DS_Store"), "x");
  expect(changes(await ok(stack.with(release(own)).preview()))).toEqual([]);
  writeFileSync(join(own, "notes.txt"), "x");
  expect(changes(await ok(stack.with(release(own)).preview()))).toEqual(["update ConfigMap/revision"]);
});

test.concurrent("reuseValues is refused once the release would lose a value", async () => {
  const stack = await testStack();
  const small = chartOf({ "templates/settings.yaml": settings });
  const reusing = (values) =>
    stack.with(() => void new helm.v3.Release("demo", { chart: small, values, reuseValues: true }));
  await ok(reusing({ v: 1 }).up());
  await ok(reusing({ v: 2, more: true }).preview());
  expect(await failure(reusing({ more: true }).up())).toContain("values that the program lacks");
});
