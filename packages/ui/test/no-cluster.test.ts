import { chmodSync, existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { eventually, project } from "@test-support/project";
import { NARROW, accessibilityFaults, browserTest, layoutFaults, startUi, visit } from "@test-support/web-view";

// An index.ts is not run unless it is named.
const folder = project({
  "index.ts": "throw new Error()",
  "bin/xdg-open": '#!/bin/sh\necho "$1" > opening && mv opening opened\n',
});
let ui: Awaited<ReturnType<typeof startUi>>;
beforeAll(async () => {
  chmodSync(path.join(folder.folder, "bin/xdg-open"), 0o755);
  ui = await startUi(folder, [], { PATH: `${folder.folder}/bin:${process.env.PATH}` });
});

test("it listens on 127.0.0.1 alone", () => {
  const port = Number(ui.url.port).toString(16).toUpperCase().padStart(4, "0");
  const sockets = ["tcp", "tcp6"].flatMap((name) =>
    existsSync(`/proc/net/${name}`) ? readFileSync(`/proc/net/${name}`, "utf8").split("\n") : [],
  );
  const listening = sockets
    .map((line) => line.trim().split(/\s+/))
    .filter(([, local, , state]) => local?.endsWith(`:${port}`) && state === "0A");
  expect(listening.map(([, local]) => local)).toEqual([`0100007F:${port}`]);
});

test("the API needs the token, the right Host and Origin, and a method that reads", async () => {
  const [route, { origin, port }] = [`/api/site?token=${ui.token}`, ui.url];
  const cases: [string, object, number][] = [
    [route, {}, 200],
    [route, { headers: { origin } }, 200],
    [route, { headers: { host: "localhost:8080" } }, 200],
    ["/api/site", { headers: { authorization: `Bearer ${ui.token}` } }, 200],
    ...["plan", "stacks", "schema", "nothing", "plan?token=", `plan?token=${ui.token}x`].map(
      (one): [string, object, number] => [`/api/${one}`, {}, 401],
    ),
    [route, { headers: { host: `rebound.test:${port}` } }, 403],
    [route, { headers: { host: `localhost.rebound.test:${port}` } }, 403],
    ["/", { headers: { host: "rebound.test" } }, 403],
    [route, { headers: { origin: "http://127.0.0.1:1" } }, 403],
    [route, { headers: { origin: "null" } }, 403],
    ...["POST", "PUT", "PATCH", "DELETE", "OPTIONS"].map((method): [string, object, number] => [
      route,
      { method },
      405,
    ]),
    ["/plan-page.js", {}, 404],
    ["/%2e%2e/bin.js", {}, 404],
    [`/api/schema?release=1.9&token=${ui.token}`, {}, 404],
    [`/api/schema/kind?kind=../../api&token=${ui.token}`, {}, 404],
  ];
  const answers = await Promise.all(cases.map(([address, options]) => ui.send(address, options)));
  expect(answers.map(({ status }, index) => [...cases[index]!.slice(0, 2), status])).toEqual(cases);
  for (const { headers, text } of answers) {
    expect(headers["content-security-policy"]).toMatch(/^default-src 'none'; script-src 'self';/);
    expect(text).not.toContain(ui.token);
  }
  expect(await ui.api("site")).toEqual({});
});

test("the browser's command line gets a link that works once, and not the token", async () => {
  const file = path.join(folder.folder, "opened");
  await eventually(() => existsSync(file));
  const link = readFileSync(file, "utf8").trim().slice(ui.url.origin.length);
  expect(link).not.toContain(ui.token);
  expect((await ui.send(link)).headers.location).toBe(`/?token=${ui.token}`);
  expect((await ui.send(link)).status).toBe(401);
});

test("a port that is taken is an error with a remedy", async () => {
  const { code, err } = await folder.keelson("ui", "--no-open", "--port", ui.url.port);
  expect([code, err]).toEqual([1, expect.stringContaining("it is in use. Choose another with --port")]);
});

browserTest("the schema can be searched, linked to and compared, and the other pages say what they lack", async () => {
  const { page, faults } = await visit(ui.url.href);
  await page.getByText("Can't read the cluster's stacks").waitFor();
  await page.getByRole("link", { name: "Plan" }).click();
  await page.getByText("There is no program to plan.").waitFor();

  await page.getByRole("link", { name: "Schema" }).click();
  await page.getByLabel("Kubernetes version").selectOption("1.10");
  await page.getByLabel("Search kinds and fields").fill("horizontal v2");
  await page.getByRole("link", { name: "HorizontalPodAutoscaler v2beta1 autoscaling" }).click();
  await page.getByText("removed in 1.25; use autoscaling/v2").waitFor();

  await page.goto(`${ui.url}#/schema?release=1.33&kind=autoscaling/v2/HorizontalPodAutoscaler&kinds=hor`);
  await page.getByLabel("Search the fields").fill("scaleTargetRef name");
  await page.getByRole("link", { name: "spec.scaleTargetRef.name", exact: true }).click();
  await page.reload();
  expect(await page.locator(".field[aria-current]").innerText()).toMatch(
    /^name\s+string\s+required\s+name is the name of the referent/,
  );
  expect(await accessibilityFaults(page)).toEqual([]);

  await page.getByRole("link", { name: "History" }).click();
  await page.getByText("Kubernetes 1.33").last().click();
  expect(await accessibilityFaults(page)).toEqual([]);
  await page.getByRole("link", { name: "spec.behavior.scaleUp.tolerance" }).first().click();
  expect(await page.locator(".field[aria-current]").innerText()).toContain("since 1.33");

  await page.goto(ui.url.origin);
  await page.getByText("The token is missing").waitFor();
  expect(faults).toEqual([]);
});

browserTest(
  "the first search finds short names and fields, and the keyboard gets from a kind to its fields",
  async () => {
    const { page } = await visit(`${ui.url}#/schema?release=1.34`);
    const [search, links] = [page.getByLabel("Search kinds and fields"), page.locator(".kinds a")];
    await search.fill("sts");
    await links.first().getByText("StatefulSet").waitFor();
    await search.fill("cj backoffLimit");
    await links.first().getByText("spec.jobTemplate.spec.backoffLimit", { exact: true }).click();
    expect(await page.locator(".field[aria-current]").innerText()).toMatch(/^backoffLimit/);

    await search.fill("");
    await links.first().getByText("APIService").waitFor();
    for (const key of ["Tab", "ArrowDown", "ArrowDown", "Home", "Enter"]) await page.keyboard.press(key);
    await page.getByRole("heading", { name: "APIService" }).waitFor();
    await page.getByLabel("Search the fields").waitFor();
    for (let press = 0; press < 3; press++) await page.keyboard.press("Tab");
    expect(await page.locator(":focus").getAttribute("aria-label")).toBe("Search the fields");
  },
);

browserTest("a description says which release it is from, if that one words it differently", async () => {
  const { page } = await visit(ui.url.href);
  const field = async (release: string, path: string) => {
    await page.goto(`${ui.url}#/schema?release=${release}&kind=v1/Pod&field=${path}`);
    await page.getByText(`Kubernetes ${release}`).last().waitFor();
    return page.locator(".field[aria-current]", { hasText: path.split(".").at(-1) }).innerText();
  };
  expect(await field("1.20", "spec.containers.resources")).toContain("text of 1.34");
  expect(await field("1.33", "spec.hostPID")).not.toContain("text of");
  expect(await field("1.34", "spec.containers.resources")).not.toContain("text of");
});

browserTest("at 400 px, deep fields have room and nothing runs off the screen", async () => {
  const path =
    "spec.jobTemplate.spec.template.spec.affinity.podAffinity.preferredDuringSchedulingIgnoredDuringExecution.podAffinityTerm.labelSelector";
  const { page } = await visit(`${ui.url}#/schema?kind=batch/v1/CronJob&field=${path}`);
  await page.setViewportSize(NARROW);
  expect((await page.locator(".field[aria-current]").boundingBox())!.width).toBeGreaterThan(280);
  expect(await layoutFaults(page)).toEqual([]);
  await page.getByRole("link", { name: "All kinds" }).click();
  await page.getByRole("link", { name: /^ConfigMap/ }).click();
});

test("Ctrl-C ends it with 0", async () => {
  ui.child.kill("SIGINT");
  expect((await ui.ended).code).toBe(0);
});
