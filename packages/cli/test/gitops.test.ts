import { execFileSync } from "node:child_process";
import { loadAll } from "js-yaml";
import { programPath } from "@test-support/sandbox";
import { project } from "@test-support/project";
import { json, program, refused, succeeds } from "@test-support/age-project";

const hook = (name: string, events: string, weight = 0) =>
  `---\napiVersion: batch/v1\nkind: Job\nmetadata:\n  name: ${name}\n  annotations: {helm.sh/hook: "${events}", helm.sh/hook-weight: "${weight}", helm.sh/hook-delete-policy: hook-succeeded}\n`;

const shop = (more = "") =>
  project({
    "chart/Chart.yaml": "apiVersion: v2\nname: demo\nversion: 1.0.0\n",
    "chart/templates/all.yaml": `apiVersion: v1\nkind: Service\nmetadata: {name: {{ .Release.Name }}}\n${[
      hook("{{ .Release.Name }}-a", "pre-install,pre-upgrade", 5),
      hook("{{ .Release.Name }}-b", "pre-upgrade,pre-install"),
      hook("{{ .Release.Name }}-c", "post-install,post-delete"),
    ].join("")}`,
    "stack.js": program(`
      new k.Namespace("shop", {}, { retainOnDelete: true });
      const password = new k.GeneratedSecret("password", { keys: ["db"] });
      new k.Secret("token", { stringData: { token: config.requireSecret("token") } });
      const annotations = { "argocd.argoproj.io/sync-options": "Validate=false" };
      const data = new k.PersistentVolumeClaim("data", { metadata: { annotations } }, { protect: true });
      const settings = new k.ConfigMap("settings");
      const pod = (more) => ({ template: { spec: { containers: [{ name: "a", envFrom: [{ configMapRef: { name: settings.metadata.name } }] }], ...more } } });
      const migrate = new k.Job("migrate", { spec: pod() }, { rerun: true, dependsOn: password });
      const volumes = [{ name: "d", persistentVolumeClaim: { claimName: "data" } }];
      const web = new k.Deployment("web", { spec: pod({ volumes }) }, { dependsOn: migrate });
      ${more}`),
  });

const RENDER = ["render", "stack.js", "--namespace", "shop", "--omit-secrets"];
const annotationsUnder = (prefix: string, objects: any[]) =>
  Object.fromEntries(
    objects.map(({ metadata: { name, annotations = {} } }) => [
      name,
      Object.entries(annotations)
        .flatMap(([key, value]) => (key.startsWith(prefix) ? `${key.split("/")[1]}=${value}` : []))
        .sort()
        .join(" "),
    ]),
  );

test.concurrent(
  "for Argo CD, edges are waves, hooks are its hooks, and what is protected is never pruned",
  async () => {
    const { keelson } = shop(
      `new k.helm.v4.Chart("early", { chart: "chart" }); new k.helm.v4.Chart("late", { chart: "chart" }, { dependsOn: web });`,
    );
    const { objects, omitted, warnings } = await json(keelson(...RENDER, "--for", "argocd", "--json"));
    const hooked = (type: string, wave: number) => `hook-delete-policy=HookSucceeded hook=${type} sync-wave=${wave}`;
    expect(annotationsUnder("argocd", objects)).toEqual({
      shop: "sync-options=Prune=false,Delete=false sync-wave=0",
      settings: "sync-wave=1",
      migrate: "sync-options=Force=true,ServerSideApply=false sync-wave=2",
      // In an earlier wave, a claim that waits for its first pod would never be healthy.
      data: "sync-options=Validate=false,Prune=false,Delete=false sync-wave=3",
      web: "sync-wave=3",
      "early-b": hooked("PreSync", 1),
      "early-a": hooked("PreSync", 2),
      early: "sync-wave=1",
      "early-c": hooked("PostSync,PostDelete", 2),
      "late-b": hooked("Sync", 4),
      "late-a": hooked("Sync", 5),
      late: "sync-wave=6",
      "late-c": hooked("PostSync,PostDelete", 7),
    });
    expect([warnings, omitted]).toEqual([
      [],
      [
        { namespace: "shop", name: "password", keys: ["db"] },
        { namespace: "shop", name: "token", keys: ["token"] },
      ],
    ]);
  },
);

test.concurrent("for Flux, the folder is a kustomization that the real kustomize builds", async () => {
  const { keelson, folder, write } = shop();
  const { err } = await succeeds(keelson(...RENDER, "--for", "flux", "--out", "out"));
  expect(err).toMatch(
    /won't wait for Job shop\/migrate[^]*\n {2}Secret shop\/password: db\n {2}Secret shop\/token: token\n/,
  );
  const built = loadAll(execFileSync(programPath("kustomize"), ["build", "out"], { cwd: folder }).toString());
  expect(annotationsUnder("kustomize.toolkit.fluxcd.io", built)).toEqual({
    shop: "prune=disabled",
    data: "prune=disabled",
    migrate: "force=enabled",
    settings: "",
    web: "",
  });
  write("out/kustomization.yaml", "resources: []\n");
  expect(await refused(keelson(...RENDER, "--for", "flux", "--out", "out"))).toContain("was not written by render");
});

test.concurrent("a file's repeated variable is a warning of check, and can't be rendered for Flux", async () => {
  const { keelson } = project({
    "pod.yaml": `{ apiVersion: v1, kind: Pod, metadata: { name: a }, spec: { containers: [{ name: a, env: [{ name: A }, { name: A }] }] } }`,
    "stack.js": program(`new k.yaml.v2.ConfigFile("pod", { file: "pod.yaml" });`),
  });
  expect(await json(keelson("check", "stack.js", "--json"))).toMatchObject({
    errors: [],
    warnings: [expect.stringContaining("env[1] has the same name")],
  });
  expect(await refused(keelson(...RENDER, "--for", "flux"))).toMatch(/Flux can't apply it: .*env\[1\]/);
});

test.concurrent("a secret outside a Secret is not rendered by leaving Secrets out", async () => {
  const { keelson } = shop(`new k.ConfigMap("leak", { data: { a: config.requireSecret("token") } });`);
  expect(await refused(keelson(...RENDER, "-c", "token=hunter2"))).toMatch(/ConfigMap shop\/leak.*holds secret values/);
  expect(await refused(keelson(...RENDER))).toMatch(/ConfigMap shop\/leak.*data.a is unknown/);
  expect(await refused(keelson("render", "stack.js", "-c", "token=hunter2"))).toContain(
    "leave Secrets out with --omit-secrets",
  );
});

test.concurrent("hooks and patches are not left out unless that is asked for", async () => {
  const { keelson } = shop(
    `new k.helm.v4.Chart("c", { chart: "chart" }); new k.ConfigMapPatch("theirs", { data: { a: "1" } });`,
  );
  expect(await refused(keelson(...RENDER, "--for", "flux"))).toMatch(/a patch.*--omit-unsupported[^]*a phase of hooks/);
  const { warnings } = await json(keelson(...RENDER, "--omit-unsupported", "--json"));
  expect(warnings).toContainEqual(expect.stringContaining("It is a patch"));
});

test.concurrent("a chart's random password is not rendered, since each render would change it", async () => {
  const { keelson } = project({
    "chart/Chart.yaml": "{ apiVersion: v2, name: db, version: 1.0.0 }",
    "chart/templates/db.yaml":
      "apiVersion: v1\nkind: Secret\nmetadata: { name: db }\nstringData:\n  password: {{ .Values.password | default (randAlphaNum 9) | quote }}",
    "stack.js": program(`new k.helm.v4.Chart("db", { chart: "chart", values: { password: config.get("password") } });`),
  });
  const render = (...flags: string[]) => keelson("render", "stack.js", ...flags);
  expect(await refused(render("--show-secrets"))).toMatch(/password is another random value.*--omit-secrets/);
  await succeeds(render("--omit-secrets"));
  await succeeds(render("--show-secrets", "-c", "password=fixed"));
});
