import { ConfigMap, helm, secret } from "keelson";
import { crd } from "@test-support/charts";
import { changes, ok, startProxy, testKubeconfig, testStack, uniqueName } from "@test-support/stacks";
import { chartOf, messages, release, settings } from "@test-support/helm";

const configMap = (name: string, data: string) =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ${name}}\ndata:\n  ${data}\n`;

test.concurrent("a chart sees what the cluster serves, its own CRDs, and the server's own version", async () => {
  const proxy = await startProxy(testKubeconfig(), ({ url }) =>
    url.startsWith("/version")
      ? { status: 200, body: { major: "1", minor: "34+", gitVersion: "v1.34.3-gke.1245000" } }
      : "pass",
  );
  const stack = await testStack({ kubeconfig: proxy.kubeconfig });
  const group = `${uniqueName("g")}.example.com`;
  const asked = [
    "policy/v1beta1",
    "policy/v1",
    "policy/v1/PodDisruptionBudget",
    "extensions/v1beta1",
    `${group}/v1/Widget`,
  ];
  const facts = asked.map((api) => `{{ .Capabilities.APIVersions.Has "${api}" }}`).join(" ");
  const chart = chartOf({
    "crds/widget.yaml": crd(group),
    "templates/facts.yaml": configMap(
      "facts",
      `apis: ${facts}\n  version: {{ .Capabilities.KubeVersion.GitVersion }} {{ .Capabilities.KubeVersion.Major }}`,
    ),
  });
  await ok(stack.with(release(chart)).up());
  expect((await stack.get("ConfigMap", "facts")).data).toEqual({
    apis: "false true true false true",
    version: "v1.34.3-gke.1245000 1",
  });
  expect(changes(await ok(stack.with(release(chart)).preview()))).toEqual([]);
  await proxy.close();
});

test.concurrent.each(["only known kinds", "a kind that a template defines"])(
  "a chart with %s keeps its password through lookup",
  async (title) => {
    const stack = await testStack();
    const group = `${uniqueName("g")}.example.com`;
    const chart = chartOf({
      "templates/settings.yaml": settings,
      "templates/secret.yaml": `apiVersion: v1
kind: Secret
metadata: {name: db}
data:
  password: {{ dig "data" "password" (randAlpha 20 | b64enc) (lookup "v1" "Secret" .Release.Namespace "db") }}
stringData:
  note: |
    last
`,
      ...(title !== "only known kinds" && {
        "templates/w.yaml": `${crd(group)}---\napiVersion: ${group}/v1\nkind: Widget\nmetadata: {name: w}\n`,
      }),
    });
    await ok(stack.with(release(chart, { v: 1 })).up());
    const { data } = await stack.get("Secret", "db");
    expect(atob(data.note)).toBe("last\n");
    expect(changes(await ok(stack.with(release(chart, { v: 1 })).preview()))).toEqual([]);
    expect(changes(await ok(stack.with(release(chart, { v: 2 })).up()))).toEqual(["update ConfigMap/settings"]);
    expect((await stack.get("Secret", "db")).data).toEqual(data);
    await ok(stack.with().destroy());
  },
);

test.concurrent("a chart is rendered anew when what it looks up has changed, and only then", async () => {
  const stack = await testStack();
  const looked = '{{ dig "data" "host" "none" (lookup "v1" "ConfigMap" .Release.Namespace "other") }}';
  const chart = chartOf({
    "templates/a.yaml": configMap("a", `host: ${looked}\n  r: {{ randAlpha 12 }}`),
    "templates/b.yaml": configMap(
      "b",
      'secrets: "{{ len (lookup "v1" "Secret" "default" "" | default dict) | min 1 }}"',
    ),
  });
  const deployed = stack.with(release(chart));
  await ok(deployed.up());
  await stack.kubectl(["create", "configmap", "other", "--from-literal=host=db"]);
  expect(changes(await ok(deployed.up()))).toEqual(["update ConfigMap/a"]);
  expect((await stack.get("ConfigMap", "a")).data.host).toBe("db");
  await stack.kubectl(["annotate", "configmap", "other", "touched=yes"]);
  expect(changes(await ok(deployed.preview()))).toEqual([]);
});

test.concurrent("notes are shown after an install or an upgrade, masked, and are an Output", async () => {
  const stack = await testStack();
  const chart = chartOf({
    "templates/settings.yaml": settings,
    "templates/NOTES.txt":
      "Revision {{ .Release.Revision }}: log in with {{ .Values.pw }} or {{ .Values.pw | upper }}\u001b[31m.\n",
  });
  const program = (v: number, pw: unknown) => () => {
    const { notes } = new helm.v4.Chart("demo", { chart, values: { v, pw } });
    new ConfigMap("readme", { data: { notes } });
    return { notes };
  };
  await ok(stack.with(program(1, secret("hunter2-hunter2"))).preview());
  expect(messages(stack)).toEqual([]);
  const first = await ok(stack.with(program(1, secret("hunter2-hunter2"))).up());
  expect(messages(stack)).toEqual([
    expect.stringMatching(/^Chart demo.*Notes:\nRevision 1: log in with \[secret\] or \[secret\]$/),
  ]);
  expect(first.outputs).toEqual({ notes: "[secret]" });
  expect((await stack.get("ConfigMap", "readme")).data.notes).toContain("with hunter2-hunter2 or HUNTER2-HUNTER2");
  await ok(stack.with(program(1, secret("hunter2-hunter2"))).up());
  expect(messages(stack)).toEqual([]);
  const upgrade = await ok(stack.with(program(2, "open")).up());
  expect(messages(stack)).toEqual([expect.stringMatching(/Revision 2: log in with open or OPEN\.$/)]);
  expect(upgrade.outputs.notes).toContain("Revision 2");
});
