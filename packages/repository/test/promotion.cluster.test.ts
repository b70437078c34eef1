import { api, until } from "@test-support/state";
import { repository } from "@test-support/repository";

const SETTINGS = `promote: [imageTag]
config: { imageTag: "1" }
stacks: { staging: {}, prod-*: { after: [staging] }, prod-eu: {}, prod-us-1: {}, prod-us-2: {} }`;

const app = (name: string, more = "") =>
  `new k.ConfigMap("${name}-" + k.getStack(), { data: { value: new k.Config().require("imageTag") } }); ${more}`;

test.concurrent("after is a gate for commits and for the promote keys", async () => {
  const repo = await repository({ a: app("a") }, { "keelson.yaml": SETTINGS });
  const up = (stack: string, ...more: string[]) => ["up", "stacks/a", "--stack", stack, ...more];
  const first = repo.git("rev-parse", "HEAD");
  expect(await repo.fails(...up("prod-eu"))).toContain("staging has not been deployed");
  await repo.succeeds(...up("staging"));
  expect(await repo.fails(...up("prod-eu", "-c", "imageTag=2"))).toContain("with imageTag=2, but with imageTag=1");
  await repo.succeeds(...up("prod-eu"));

  const second = repo.commit();
  expect(await repo.fails(...up("prod-eu"))).toContain(`staging has not run the commit ${second.slice(0, 7)}`);
  // It changes nothing, and is on record all the same.
  await repo.succeeds(...up("staging"));
  await repo.succeeds(...up("prod-eu"));
  repo.git("checkout", "-q", first);
  expect(await repo.fails(...up("prod-eu"))).toContain("is older than");
  await repo.succeeds(...up("prod-eu", "-c", "imageTag=9", "--skip-gate", "An outage"));
  expect((await repo.keelson("revisions", "stacks/a", "--stack", "prod-eu")).out).toContain(
    "The gate was overridden: An outage",
  );
  await repo.succeeds("rollback", "stacks/a", "--stack", "prod-eu");
  expect(await repo.value("a-prod-eu")).toBe("1");
});

test.concurrent("promote checks the source, and takes its values through the waves", async () => {
  const repo = await repository({ a: app("a"), b: app("b") }, { "keelson.yaml": SETTINGS });
  const promote = ["promote", "--all", "--from", "staging", "--to", "prod-eu", "--to", "prod-us-*"];
  const maps = `/api/v1/namespaces/${repo.namespace}/configmaps`;
  await repo.succeeds("up", "--all", "--stack", "staging", "-c", "imageTag=7");
  expect(await repo.fails(...promote, "--to", "prod-asia-*")).toContain("No program is deployed to prod-asia-*");
  const first = repo.git("rev-parse", "HEAD");
  repo.commit();
  expect(await repo.fails(...promote)).toContain(`a/staging runs the commit ${first.slice(0, 7)}`);
  await api("DELETE", `${maps}/b-staging`);
  expect(await repo.fails(...promote)).toContain("b/staging: ConfigMap NS/b-staging is not healthy");
  await repo.succeeds("up", "--all", "--stack", "staging", "-c", "imageTag=8");

  const soaking = repo.launch(...promote, "--soak", "5m");
  await until(() => soaking.printed.err.includes("Watching the health of prod-eu"));
  await api("DELETE", `${maps}/a-prod-eu`);
  expect(await soaking.ended).toMatchObject({ code: 1, err: expect.stringContaining("a/prod-eu has failed its soak") });
  const standings = (await repo.json("stacks", "--all")).stacks.filter(({ name }) => name === "a");
  expect(standings.map(({ stack, health, behind }) => [stack, health, ...behind].join())).toEqual([
    "staging,healthy",
    "prod-eu,unhealthy",
    "prod-us-1,not deployed,staging",
    "prod-us-2,not deployed,staging",
  ]);

  expect((await repo.succeeds(...promote, "--soak", "0.1s")).stacks).toHaveLength(6);
  expect(await Promise.all(["a-prod-eu", "a-prod-us-1", "b-prod-us-2"].map((name) => repo.value(name)))).toEqual([
    "8",
    "8",
    "8",
  ]);
  await repo.succeeds("up", "stacks/a", "--stack", "staging", "-c", "imageTag=9");
  await repo.succeeds("promote", "stacks/a", "--from", "staging", "--to", "prod-eu");
  expect([await repo.value("a-prod-eu"), await repo.value("b-prod-eu")]).toEqual(["9", "8"]);
  expect((await repo.keelson("stacks", "--all")).out).toMatch(/^a +(\w{7} healthy +){2}\w{7} healthy, behind staging/m);
});
