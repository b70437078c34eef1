import { map, read, repository } from "@test-support/repository";
import { kubectl } from "@test-support/stacks";
import { NARROW, accessibilityFaults, browserTest, layoutFaults, startUi, visit } from "@test-support/web-view";

browserTest("the repository: programs against environments, their graph, and the one plan", async () => {
  const programs = (value: string) => ({
    base: `outputs.host = "${value}"; new k.ConfigMap("base-" + k.getStack());`,
    shop: map("shop", read("base", "host")).replace('"shop"', '"shop-" + k.getStack()'),
  });
  const repo = await repository(programs("one"), {
    "keelson.yaml": "context: ${stack}\nstacks:\n  staging: {}\n  prod: { after: [staging], context: far/away }\n",
  });
  const config = JSON.parse(await kubectl(["config", "view", "--raw", "--output=json"]));
  config.contexts.push(...["staging", "far/away", "private"].map((name) => ({ ...config.contexts[0], name })));
  repo.write(".git/kubeconfig", JSON.stringify(config));
  const cluster = ["--kubeconfig", ".git/kubeconfig"];
  for (const stack of ["staging", "prod"]) await repo.succeeds("up", "--all", "--stack", stack, ...cluster);
  repo.edit(programs("two"));
  const commit = repo.commit().slice(0, 7);
  await repo.succeeds("up", "--all", "--stack", "staging", ...cluster);
  await repo.succeeds("hold", "stacks/base", "base-prod", "--stack", "prod", "--message", "hot fix", ...cluster);
  await kubectl(["-n", repo.namespace, "patch", "configmap", "shop-staging", "-p", '{"data":{"value":"edited"}}']);

  const ui = await startUi(repo, ["--no-open", ...cluster]);
  const { page, faults } = await visit(ui.url.href);
  const cell = (title: string) => page.getByRole("cell").filter({ hasText: title });
  expect(await cell("shop/staging").innerText()).toMatch(new RegExp(`healthy[^]*${commit}\\s+1 drifted`));
  expect(await cell("base/prod").innerText()).toMatch(/behind staging\s+1 held[^]*hot fix\s+on context far\/away/);
  expect(await page.getByRole("columnheader").allInnerTexts()).toEqual(["Program", "staging", "prod"]);
  expect(await accessibilityFaults(page)).toEqual([]);
  await page.setViewportSize(NARROW);
  expect(await layoutFaults(page)).toEqual([]);
  await page.setViewportSize({ width: 1280, height: 720 });

  await page.getByRole("link", { name: "Graph" }).click();
  expect(await page.getByLabel("Environment").inputValue()).toBe("staging");
  await page.getByLabel("Environment").selectOption("prod");
  await page.getByText("shop/prod reads the outputs of base/prod").waitFor();
  expect(await accessibilityFaults(page)).toEqual([]);
  await page.getByRole("link", { name: /^shop\/prod healthy/ }).click();
  await page.getByRole("link", { name: /^shop-prod ConfigMap/ }).waitFor();
  expect(await ui.api(`contexts/private/stacks/${repo.namespace}/shop/prod`)).toEqual({
    error: 'No stack of the repository is on the context "private".',
  });

  await page.goto(`${ui.url}#/plan?stack=prod`);
  await page
    .getByRole("row", { name: /^− ?one \+ ?two$/ })
    .first()
    .waitFor();
  await page.getByRole("heading", { name: /^Stacks, in the order of deployment/ }).waitFor();
  expect(await accessibilityFaults(page)).toEqual([]);
  repo.edit({ extra: map("extra") });
  await page.getByText("1 to create").first().waitFor();
  expect([faults, await repo.value("shop-prod"), await repo.value("extra")]).toEqual([[], "one", undefined]);
});
