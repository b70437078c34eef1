import { ConfigMap, Job } from "keelson";
import { changes, failure, jobSpec, ok, testStack, uidOf } from "@test-support/objects";

const migration =
  (version: string, play = {}, { rerun = true, name = "migrate" } = {}) =>
  () =>
    void new Job("migrate", { metadata: { name }, spec: jobSpec(`echo ${version}`, play) }, { rerun });

/** It is refused wherever the command line would need --yes. */
const LOSING_NOTHING = { maxDeletes: 0 };

test.concurrent("a Job that has failed is run again by the next up, once it says so", async () => {
  const stack = await testStack();
  const failing = (rerun: boolean) => stack.with(migration("1", { "exit-code": "1" }, { rerun })).up(LOSING_NOTHING);
  expect(await failure(failing(false))).toContain("give it the option { rerun: true }");
  const first = await uidOf(stack, "Job", "migrate");
  expect(await failure(failing(true))).toContain("The next up runs it again.");
  expect(await uidOf(stack, "Job", "migrate")).not.toBe(first);
});

test.concurrent("a finished Job makes way for the next without consent, and one that is running does not", async () => {
  const stack = await testStack();
  await ok(stack.with(migration("1")).up());
  expect(changes(await ok(stack.with(migration("1")).up()))).toEqual([]);
  expect((await ok(stack.with(migration("2")).up(LOSING_NOTHING))).steps).toMatchObject([
    { op: "replace", rerun: true },
  ]);
  const renamed = migration("3", { "run-time": "forever" }, { name: "migrate-3" });
  expect(changes(await ok(stack.with(renamed).up({ ...LOSING_NOTHING, skipAwait: true })))).toEqual([
    "create Job/migrate-3",
    "delete Job/migrate",
  ]);
  expect(await failure(stack.with(migration("4", {}, { name: "migrate-3" })).up(LOSING_NOTHING))).toContain(
    "replace Job",
  );
});

test.concurrent("rerun on what is no Job gets a warning", async () => {
  const { warnings } = await ok((await testStack()).with(() => void new ConfigMap("c", {}, { rerun: true })).preview());
  expect(warnings).toEqual([expect.stringContaining("rerun has no effect on it")]);
});
