import path from "node:path";
import { pathToFileURL } from "node:url";
import { eventually, project } from "@test-support/project";
import { IMAGE, createNamespace, kubectl, limitedUser, testKubeconfig, uniqueName } from "@test-support/stacks";
import { accessibilityFaults, browserTest, startUi, visit } from "@test-support/web-view";

const [PASSWORD, FOREIGN] = ["kx7Qw9zR2mVp", "Zr4tY8uLq1nB"];
const MARKUP = '<img src=x onerror="alert(1)"></style></script>';
const [name, group] = [uniqueName("shop"), `${uniqueName("ui")}.example.com`];

const program = ({ replicas = 1, more = "" } = {}) => `import * as k from "keelson";
const password = new k.Config().requireSecret("password");
const app = new k.ComponentResource("test:App", ${JSON.stringify(`app ${MARKUP}`)});
const [options, labels] = [{ parent: app }, { app: "web" }];
new k.Secret("db", { stringData: { password } }, options);
new k.ConfigMap("flags", { metadata: { annotations: { note: ${JSON.stringify(MARKUP)} } }, data: { mode: "a" } }, options);
const annotations = { "sandbox.keelson/logs": k.interpolate\`login \${password} ${FOREIGN} ${MARKUP}\` };
const envFrom = [{ configMapRef: { name: "flags" } }, { secretRef: { name: "foreign" } }];
const containers = [{ name: "web", image: "${IMAGE}", envFrom, args: [k.interpolate\`--url=db://me:\${password}@db\`] }];
new k.Deployment("web", { spec: { replicas: ${replicas}, selector: { matchLabels: labels },
  template: { metadata: { labels, annotations }, spec: { containers } } } }, options);
new k.CustomResourceDefinition("crd", { metadata: { name: "gizmos.${group}" }, spec: { group: "${group}", scope: "Namespaced",
  names: { plural: "gizmos", kind: "Gizmo" }, versions: [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema:
  { type: "object", properties: { size: { type: "integer", minimum: 1, description: ${JSON.stringify(MARKUP)} } } } } }] } });
${more}
k.run({ name: "${name}", outputs: { password } });
`;

const folder = project({ "stack.ts": program() }, { KUBECONFIG: testKubeconfig(), KEELSON_CONFIG_PASSWORD: PASSWORD });
let [namespace, route] = ["", ""];
let ui: Awaited<ReturnType<typeof startUi>>;
const inNamespace = (...args: string[]) => kubectl(["--namespace", namespace, ...args]);
const up = async (...args: string[]) => expect(await folder.keelson("up", ...args)).toMatchObject({ code: 0 });

beforeAll(async () => {
  namespace = await createNamespace();
  route = `stacks/${namespace}/${name}/default`;
  folder.write("keelson.default.yaml", `namespace: ${namespace}\nstateNamespace: ${namespace}\n`);
  await inNamespace("create", "secret", "generic", "foreign", `--from-literal=key=${FOREIGN}`);
  await up("--ttl", "72h");
  folder.write("stack.ts", program({ replicas: 2 }));
  await up("--message", MARKUP);
  ui = await startUi(folder, ["--no-open", "--show-secrets", "--policy", "restricted"]);
});

test("no route gives a secret away, also not one that was pasted or applied by hand", async () => {
  await inNamespace("annotate", "configmap", "flags", `pasted=${PASSWORD}`);
  await inNamespace("annotate", "secret", "db", `copy={"password":"${btoa(PASSWORD)}"}`);
  await eventually(async () => !(await ui.api("plan")).isBusy && (await ui.api(route)).drift.state === "measured");
  const { objects } = await ui.api(route);
  const details = await Promise.all(objects.map(({ id }: any) => ui.api(`${route}/object`, { id })));
  const log = await ui.api(`${route}/log`, {
    id: objects.find(({ kind }: any) => kind === "Pod").id,
    container: "web",
  });
  const others = await Promise.all([
    ui.api("stacks"),
    ui.api("plan"),
    ui.api(`${route}/revisions`),
    ui.api(`${route}/diff`, { to: 1 }),
  ]);
  expect([...details, ...others].filter(({ error }) => error)).toEqual([]);
  expect(objects.map(({ kind }: any) => kind).sort()).toEqual([
    "ConfigMap",
    "CustomResourceDefinition",
    "Deployment",
    "Pod",
    "Pod",
    "Secret",
  ]);
  expect(log.text).toContain("[secret]");
  const text = JSON.stringify([objects, details, log, others]);
  expect([PASSWORD, btoa(PASSWORD), FOREIGN].filter((secret) => text.includes(secret))).toEqual([]);
  expect(await ui.api(`${route}/object`, { id: `home//Secret/${namespace}/foreign` })).toEqual({
    error: expect.stringContaining("no such object"),
  });
  await inNamespace("annotate", "configmap", "flags", "pasted-");
  await inNamespace("annotate", "secret", "db", "copy-");
});

test("without the program, drift is measured with no dry run of what is unchanged", async () => {
  const { code, err } = await folder.keelson("status", "--name", name, "--verbose");
  expect([code, err.match(/^PATCH .*/gm)]).toEqual([0, null]);
});

test("a user who may read little sees that much, and is told of the rest", async () => {
  const kubeconfig = await limitedUser(namespace, [
    { apiGroups: [""], resources: ["secrets"], verbs: ["get", "list"] },
  ]);
  const { api } = await startUi(project({}), ["--no-open", "--kubeconfig", kubeconfig]);
  expect(await api("stacks")).toMatchObject({
    stacks: [{ name }],
    warnings: [expect.stringContaining(`only ${namespace} is shown`)],
  });
  const states = Object.fromEntries((await api(route)).objects.map(({ kind, health }: any) => [kind, health.state]));
  expect(states).toEqual({
    Secret: "ready",
    ConfigMap: "unknown",
    Deployment: "unknown",
    CustomResourceDefinition: "unknown",
  });
});

browserTest("from the list of stacks to an object's drift, manifest and log, live and by keyboard", async () => {
  const { page, faults } = await visit(ui.url.href);
  await page.getByRole("row", { name: /4 ready No drift Revision 2.* expires in 3 days/ }).waitFor();
  expect(await accessibilityFaults(page)).toEqual([]);
  await page.getByRole("link", { name: `${name}/default` }).click();
  await page.getByRole("button", { name: `app ${MARKUP}` }).waitFor();

  await inNamespace("patch", "deployment", "web", "-p", '{"spec":{"replicas":3}}');
  await page.getByText("7 ready").waitFor();
  await page.getByLabel("State").selectOption("drifted");
  await page.getByText("1 of 7 objects").waitFor();
  await page.getByRole("link", { name: /^web Deployment/ }).focus();
  await page.keyboard.press("Enter");
  await page.reload();
  const panel = page.getByRole("region", { name: "The selected object" });
  await panel.getByText("drift: set by kubectl-patch").waitFor();
  expect(await panel.innerText()).toContain("stack.ts:10");
  expect(await accessibilityFaults(page)).toEqual([]);
  for (const [tab, text] of [
    ["Manifest", "replicas: 3"],
    ["Events", "ScalingReplicaSet"],
    ["Logs", "[secret]"],
  ]) {
    await panel.getByRole("link", { name: tab, exact: true }).click();
    await panel.getByText(text!).first().waitFor();
  }
  await page.keyboard.press("Escape");
  expect(await page.locator(":focus").innerText()).toContain("Deployment");

  await page.getByLabel("State").selectOption("unready");
  await inNamespace("delete", "secret", "db");
  await page.getByRole("link", { name: /^db Secret · missing/ }).click();
  await panel.getByText("It has been deleted.").waitFor();
  await inNamespace("create", "secret", "generic", "db");
  await panel.getByText("ready", { exact: true }).waitFor();
  expect(await panel.innerText()).not.toContain("deleted");
  await inNamespace("delete", "secret", "db");

  await page.getByRole("link", { name: "History" }).click();
  await page.getByText(MARKUP, { exact: true }).waitFor();
  await page.getByRole("row", { name: /^− ?1 \+ ?2$/ }).waitFor();
  expect(await accessibilityFaults(page)).toEqual([]);

  await page.goto(`${ui.url}#/schema?kinds=${group}`);
  await page.getByRole("link", { name: /^Gizmo/ }).click();
  await page.getByText(MARKUP).waitFor();
  await page.getByText("minimum: 1").waitFor();
  expect([await page.locator("main img").count(), faults]).toEqual([0, []]);
});

test("a run in progress is shown with its holder, and its failure afterwards", async () => {
  const waiting = project(
    {
      "stack.ts":
        'import * as k from "keelson"; new k.ConfigMap("slow", {}, { waitUntil: () => false }); k.run({ name: "slow" });',
    },
    { KUBECONFIG: testKubeconfig() },
  );
  const { child, ended } = waiting.start(process.execPath, [
    "node_modules/keelson/dist/bin.js",
    "up",
    "-n",
    namespace,
    "--state-namespace",
    namespace,
  ]);
  const slow = async () => (await ui.api("stacks")).stacks.find((one: any) => one.name === "slow");
  await eventually(async () => (await slow())?.running);
  expect((await slow()).running.holder).toContain(`process ${child.pid}`);
  child.kill("SIGINT");
  await ended;
  expect([(await slow()).running, (await slow()).lastRun.ok]).toEqual([undefined, false]);
});

browserTest("the plan follows each save, also one that breaks the program", async () => {
  const { page, faults } = await visit(`${ui.url}#/plan`);
  await page.getByRole("heading", { name: /^Errors/ }).waitFor();
  folder.write(
    "stack.ts",
    program({
      more: 'console.error(process.env.KEELSON_CONFIG_PASSWORD); throw new Error("no " + process.env.KEELSON_CONFIG_PASSWORD);',
    }),
  );
  expect(await page.getByRole("alert").innerText()).toMatch(/^The plan of stack.ts has failed[^]*no \[secret\]/);
  expect(await page.content()).not.toContain(PASSWORD);

  const later =
    'new k.Service("api", { spec: { ports: [{ port: 80 }] } }).spec.clusterIP.apply((ip) => new k.ConfigMap("ip", { data: { ip } }));';
  folder.write(
    "stack.ts",
    program({ replicas: 5, more: later })
      .replace("--url=", "--address=")
      .replace(/new k.CustomResourceDefinition[^;]*;/, ""),
  );
  await page.getByRole("heading", { name: /^Pending/ }).waitFor();
  await page
    .getByText(/restarts \d pods/)
    .first()
    .waitFor();
  expect(await accessibilityFaults(page)).toEqual([]);
  expect(faults).toEqual([]);
});

browserTest("--format html is one file that needs nothing else, with the deletions first", async () => {
  folder.write(
    "stack.ts",
    program({ replicas: 5, more: `new k.ConfigMap("new", { data: { html: ${JSON.stringify(MARKUP)} } });` }).replace(
      /new k.CustomResourceDefinition[^;]*;/,
      "",
    ),
  );
  const { code, out } = await folder.keelson("preview", "--format", "html");
  expect([code, /<script|<img|<link/.test(out), out.includes(PASSWORD), out.includes(btoa(PASSWORD))]).toEqual([
    0,
    false,
    false,
    false,
  ]);
  folder.write("plan.html", out);
  const { page, faults } = await visit(pathToFileURL(path.join(folder.folder, "plan.html")).href);
  expect((await page.locator("h2").allInnerTexts())[0]).toMatch(/^Deletions/);
  expect(await page.locator("main").textContent()).toContain("</style></script>");
  expect(await page.evaluate("getComputedStyle(document.body).margin")).toBe("0px");
  expect([await accessibilityFaults(page), faults]).toEqual([[], []]);

  folder.write("stack.ts", `throw new Error(${JSON.stringify(MARKUP)})`);
  const failed = await folder.keelson("preview", "--format", "html");
  expect([failed.code, failed.out]).toEqual([
    1,
    expect.stringMatching(/there is no plan<\/h1><pre>[^<]*onerror[^<]*<\/pre>/),
  ]);
});
