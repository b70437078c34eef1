import { X509Certificate, createPrivateKey } from "node:crypto";
import { helm, kustomize } from "keelson";
import { folderOf } from "@test-support/expand";
import { changes, failure, ok, testStack } from "@test-support/stacks";
import { chartOf, hook, release, runHelm, settings } from "@test-support/helm";

const files = {
  "values.yaml": `host: db\nnames: [web]\nuser: app\ntoken: "{{ uuidv4 }}"\nliteral: "{{ randAlpha 5 }}"\n`,
  "templates/_helpers.tpl": `{{- define "password" }}{{ . | default (16 | randAlphaNum) }}{{ end }}`,
  "templates/settings.yaml": settings,
  "templates/secret.yaml": `{{- $admin := include "password" .Values.admin }}
{{- $password := include "password" .Values.password }}
apiVersion: v1
kind: Secret
metadata: {name: db}
data:
  admin: {{ $admin | b64enc }}
  password: {{ $password | b64enc | quote }}
stringData:
  url: postgres://app:{{ $password }}@{{ .Values.host }}/shop
  auth: {{ htpasswd .Values.user $password | quote }}
  token: {{ tpl .Values.token . }}
  literal: {{ .Values.literal | quote }}
{{- if .Values.copy }}
---
apiVersion: v1
kind: Secret
metadata: {name: copy}
stringData: {password: {{ $password }} }
{{- end }}
`,
  "templates/tls.yaml": `{{- $ca := genCA "authority" 365 }}
{{- $cert := genSignedCert "web" nil .Values.names 365 $ca }}
apiVersion: v1
kind: Secret
metadata: {name: tls}
data: {ca: {{ $ca.Cert | b64enc }}, cert: {{ $cert.Cert | b64enc }}, key: {{ $cert.Key | b64enc }} }
---
apiVersion: v1
kind: ConfigMap
metadata: {name: bundle}
data: {caBundle: {{ $ca.Cert | b64enc }} }
`,
  "templates/web.yaml": `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 0
  selector: {matchLabels: {app: web}}
  template:
    metadata:
      labels: {app: web}
      annotations:
        checksum/secret: {{ include (print $.Template.BasePath "/secret.yaml") . | sha256sum }}
    spec: {containers: [{name: web, image: web}]}
`,
};
const chart = chartOf(files);
const { "templates/tls.yaml": _, ...withoutTls } = files;
const quick = chartOf(withoutTls);
const secretWith = (data: string, more = "") =>
  chartOf({
    "templates/settings.yaml": settings,
    "templates/secret.yaml": `apiVersion: v1\nkind: Secret\nmetadata: {name: db${more}}\nstringData:\n${data}\n`,
  });

async function read(stack, name = "db"): Promise<Record<string, string>> {
  const { data } = await stack.get("Secret", name);
  return Object.fromEntries(Object.entries<string>(data).map(([key, value]) => [key, atob(value)]));
}

/** Checks that the certificate, its key, the authority and the bundle fit together. Resolves to the certificate's names. */
async function certifiedNames(stack): Promise<string | undefined> {
  const { ca, cert, key } = await read(stack, "tls");
  const certificate = new X509Certificate(cert!);
  expect(atob((await stack.get("ConfigMap", "bundle")).data.caBundle)).toBe(ca);
  expect(certificate.verify(new X509Certificate(ca!).publicKey)).toBe(true);
  expect(certificate.checkPrivateKey(createPrivateKey(key!))).toBe(true);
  return certificate.subjectAltName;
}

async function ownStack() {
  const { name, namespace } = await testStack();
  return testStack({ name, namespace, stateNamespace: namespace });
}

test.concurrent("an upgrade keeps every random value, and a certificate follows its names", async () => {
  const stack = await testStack();
  await ok(stack.with(release(chart, { v: 1 })).up());
  const { ca } = await read(stack, "tls");
  expect((await read(stack)).literal).toBe("{{ randAlpha 5 }}");
  const upgrade = await ok(stack.with(release(chart, { v: 2 })).up());
  expect([changes(upgrade), upgrade.warnings]).toEqual([["update ConfigMap/settings"], []]);

  const renamed = await ok(stack.with(release(chart, { v: 2, names: ["web", "shop"] })).up());
  expect(changes(renamed)).toEqual(["update Secret/tls"]);
  expect([await certifiedNames(stack), (await read(stack, "tls")).ca]).toEqual(["DNS:web, DNS:shop", ca]);

  const partly = { replace: ["Secret/tls"], targets: ["Secret/tls"] };
  expect(await failure(stack.with(release(chart, { v: 2 })).up(partly))).toMatch(/left out.*ConfigMap\/\S*bundle/s);
  const rotated = await ok(stack.with(release(chart, { v: 2 })).up({ replace: ["Secret/tls"] }));
  expect(changes(rotated)).toEqual(["replace Secret/tls", "update ConfigMap/bundle"]);
  expect(await certifiedNames(stack)).toBe("DNS:web");
  expect((await read(stack, "tls")).ca).not.toBe(ca);
});

test.concurrent("a real change gets through, beside the old password", async () => {
  const stack = await testStack();
  await ok(stack.with(release(quick)).up());
  const first = await read(stack);
  const values = { host: "replica", user: "other", copy: true, admin: "chosen-by-hand" };
  expect(changes(await ok(stack.with(release(quick, values)).up()))).toEqual([
    "create Secret/copy",
    "update Deployment/web",
    "update Secret/db",
  ]);
  expect(await read(stack)).toEqual({
    ...first,
    admin: "chosen-by-hand",
    url: `postgres://app:${first.password}@replica/shop`,
    auth: expect.stringMatching(/^other:/),
  });
  expect(await read(stack, "copy")).toEqual({ password: first.password });
  // Taking a password out of the values is no request for a new one.
  await ok(stack.with(release(quick, { ...values, admin: null })).up());
  expect((await read(stack)).admin).toBe("chosen-by-hand");
});

test.concurrent("a new version of the chart may move, rename and add random values", async () => {
  const stack = await testStack();
  const users = (...names: string[]) =>
    `  users: |\n${names.map((name) => `    - name: ${name}\n      password: {{ randAlphaNum 12 }}\n`).join("")}`;
  const hidden = "  hashed: {{ randAlphaNum 32 | sha256sum }}\n  coin: '{{ randInt 0 2 }}{{ randNumeric 1 }}'";
  await ok(stack.with(release(secretWith(`  old: {{ randAlpha 9 | lower }}\n${users("bob", "eve")}${hidden}`))).up());
  const { old, ...first } = await read(stack);
  await ok(
    stack.with(release(secretWith(`${hidden}\n${users("ann", "bob", "eve")}  new: {{ lower (randAlpha 9) }}`))).up(),
  );
  const second = await read(stack);
  expect(second).toEqual({ ...first, new: old, users: expect.stringMatching(/^- name: ann\n {2}password: \w{12}\n/) });
  expect(second.users!.split("\n").slice(2).join("\n")).toBe(first.users);
  expect(new Set(second.users!.match(/\w{12}/g)).size).toBe(3);
});

test.concurrent("a value that can't be kept is refused, until it is replaced or ignored", async () => {
  const stack = await testStack();
  await ok(stack.with(release(secretWith("  password: {{ randAlphaNum 16 }}"))).up());
  const first = await read(stack);
  const longer = secretWith("  password: {{ randAlphaNum 32 }}");
  expect(await failure(stack.with(release(longer)).up())).toMatch(
    /data.password.*can't be kept.*replace.*Secret\/.*db/s,
  );
  // A targeted run stores the new rendering, which must not make the loss look like the past.
  await ok(stack.with(release(longer, { v: 1 })).up({ targets: ["ConfigMap/settings"] }));
  expect(await failure(stack.with(release(longer, { v: 2 })).up())).toContain("can't be kept");
  const transformations = [(_object, opts) => void (opts.ignoreChanges = ["data.password", "stringData.password"])];
  await ok(stack.with(() => void new helm.v4.Chart("demo", { chart: longer, transformations })).preview());
  expect(await read(stack)).toEqual(first);
  await ok(stack.with(release(longer)).up({ replace: ["Secret/db"] }));
  expect((await read(stack)).password).toHaveLength(32);
});

test.concurrent("a rotation restarts the pods, and a rollback doesn't undo it unasked", async () => {
  const stack = await testStack();
  await ok(stack.with(release(quick, { copy: true })).up());
  const first = await read(stack);
  await ok(stack.with(release(quick, { copy: true, host: "other" })).up());
  await ok(stack.with().rollback());
  expect(await read(stack)).toEqual(first);

  expect(changes(await ok(stack.with(release(quick, { copy: true })).up({ replace: ["Secret/copy"] })))).toEqual([
    "replace Secret/copy",
    "update Deployment/web",
    "update Secret/db",
  ]);
  const second = await read(stack);
  expect(second.password).not.toBe(first.password);
  expect([second.admin, second.url]).toEqual([first.admin, `postgres://app:${second.password}@db/shop`]);
  expect(await failure(stack.with().rollback())).toContain("another random data.password");
  expect(changes(await ok(stack.with(release(quick, { copy: true })).up()))).toEqual([]);
  await ok(stack.with().rollback(1, { replace: ["Secret/db", "Secret/copy"] }));
  await ok(stack.with(release(quick, { copy: true, v: 5 })).up());
  expect(await read(stack)).toEqual(first);
});

test.concurrent(
  "--atomic takes a failed rotation back, and a release of another name keeps the live values",
  async () => {
    const stack = await testStack();
    const checked = chartOf({
      ...withoutTls,
      "templates/hook.yaml": hook("Job", "check", "post-upgrade", { script: { "exit-code": "1" } }),
    });
    await ok(stack.with(release(checked)).up());
    const first = await read(stack);
    const failed = await stack.with(release(checked)).up({ replace: ["Secret/db"], atomic: true });
    expect([failed.errors, await read(stack)]).toEqual([[expect.stringContaining("check")], first]);
    await ok(stack.with(() => void new helm.v4.Chart("other", { chart: checked })).up());
    expect(await read(stack)).toEqual(first);
  },
);

test.concurrent("what is there to make each upgrade differ still does", async () => {
  const stack = await testStack();
  const rolling = chartOf({
    ...withoutTls,
    "templates/web.yaml": files["templates/web.yaml"].replace(
      "annotations:",
      "annotations:\n        rollme: {{ randAlphaNum 5 | quote }}\n        at: {{ now.UnixNano | quote }}",
    ),
    "templates/hook.yaml": `apiVersion: batch/v1
kind: Job
metadata:
  name: migrate-{{ randAlphaNum 5 | lower }}
  annotations: {helm.sh/hook: "post-install,post-upgrade"}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: "localhost/busybox:1"}]}}}
`,
  });
  const job = (result) => changes(result).find((step) => step.includes("Job"));
  const first = await ok(stack.with(release(rolling, { v: 1 })).up());
  const second = await ok(stack.with(release(rolling, { v: 2 })).up());
  expect(job(second)).toMatch(/^create Job\/migrate-/);
  expect(job(second)).not.toBe(job(first));
  expect(second.steps.flatMap(({ changes = [] }) => changes.map(({ path }) => path.split(".").at(-1))).sort()).toEqual([
    "at",
    "rollme",
    "v",
  ]);
});

test.concurrent("without its state, a release takes its values from the live objects", async () => {
  const stack = await ownStack();
  await ok(stack.with(release(chart)).up());
  const [first, tls] = [await read(stack), await read(stack, "tls")];
  await stack.kubectl(["delete", "secrets", "-l", "keelson/state=rendering"]);
  await ok(stack.with(release(chart)).up());
  await stack.kubectl(["delete", "secrets", "-l", "keelson/state"]);
  await ok(stack.with(release(chart, { host: "other" })).up({ adopt: true }));
  expect(await read(stack)).toEqual({ ...first, url: `postgres://app:${first.password}@other/shop` });
  expect(await read(stack, "tls")).toEqual(tls);

  // No object has the authority's key, so it can sign nothing more.
  const renamed = stack.with(release(chart, { names: ["shop"] }));
  expect(await failure(renamed.up())).toMatch(/Secret .*tls.*data.ca, .*can't be kept/);
  await ok(renamed.up({ replace: ["Secret/tls"] }));
  expect(await certifiedNames(stack)).toBe("DNS:shop");
});

test.concurrent("a value that no object shows as it was made is refused once its rendering is lost", async () => {
  const stack = await ownStack();
  const hashed = stack.with(release(secretWith("  password: {{ randAlphaNum 16 | sha256sum }}")));
  await ok(hashed.up());
  await stack.kubectl(["delete", "secrets", "-l", "keelson/state=rendering"]);
  expect(await failure(hashed.up())).toContain("can't be kept");
});

test.concurrent("a release from Helm keeps its values in the takeover, and in later upgrades", async () => {
  const stack = await testStack();
  const hashed = "  hashed: {{ randAlphaNum 16 | sha256sum }}\n  token:";
  const own = chartOf({
    ...files,
    "templates/secret.yaml": files["templates/secret.yaml"].replace("  token:", hashed),
  });
  await runHelm(stack, "install", "demo", own);
  await stack.kubectl(["patch", "secret", "db", "-p", '{"stringData":{"admin":"changed-by-hand"}}']);
  const [first, tls, { spec }] = [await read(stack), await read(stack, "tls"), await stack.get("Deployment", "web")];
  await ok(stack.with(release(own)).up({ adopt: true }));
  expect((await stack.get("Deployment", "web")).spec).toEqual(spec);
  expect(changes(await ok(stack.with(release(own, { v: 2 })).up()))).toEqual(["update ConfigMap/settings"]);
  await ok(stack.with(release(own, { v: 2, host: "other", copy: true })).up());
  expect(await read(stack)).toEqual({ ...first, url: `postgres://app:${first.password}@other/shop` });
  expect([await read(stack, "tls"), await read(stack, "copy")]).toEqual([tls, { password: first.password }]);
});

test.concurrent.each([
  ["a Secret that the chart keeps", ", annotations: {helm.sh/resource-policy: keep}"],
  [
    "a Secret that is a hook",
    ", annotations: {helm.sh/resource-policy: keep, helm.sh/hook: 'pre-install,pre-upgrade'}",
  ],
])("%s has the same password after an upgrade, and after a new installation", async (_title, annotations) => {
  const stack = await testStack();
  const own = secretWith("  password: {{ randAlphaNum 16 }}", annotations);
  await ok(stack.with(release(own)).up());
  const first = await read(stack);
  await ok(stack.with(release(own, { v: 2 })).up());
  await ok(stack.with().destroy());
  await ok(stack.with(release(own)).up({ adopt: true }));
  expect(await read(stack)).toEqual(first);
});

test.concurrent("a random password in kustomize's helmCharts is not replaced unasked", async () => {
  const stack = await testStack();
  const directory = folderOf({
    "kustomization.yaml": "helmCharts: [{name: demo, releaseName: demo}]\n",
    "charts/demo/Chart.yaml": "apiVersion: v2\nname: demo\nversion: 1.0.0\n",
    "charts/demo/values.yaml": "{}\n",
    "charts/demo/templates/secret.yaml":
      "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData: {password: {{ randAlpha 16 }} }\n",
  });
  const built = (transformations: any[] = []) =>
    stack.with(() => void new kustomize.v2.Directory("built", { directory, transformations }));
  await ok(built().up());
  const first = await read(stack);
  expect(await failure(built().up())).toContain("can't be kept");
  await ok(built([(_object, opts) => void (opts.ignoreChanges = ["data.password"])]).up());
  expect(await read(stack)).toEqual(first);
});
