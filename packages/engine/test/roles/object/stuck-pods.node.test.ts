import { StatefulSet } from "keelson";
import { IMAGE, changes, failure, ok, stateful, workload } from "@test-support/state";

const BAD = "NOT-A-NAME";

async function database() {
  const stack = await stateful();
  const version = (image: string, spec = {}) =>
    stack.with(
      () =>
        void new StatefulSet("db", {
          spec: workload("db", { image, command: ["sleep", "3600"] }, { serviceName: "db", replicas: 2, ...spec }),
        }),
    );
  return { stack, version };
}

test.concurrent("up with a good image deletes the broken pod as a step, and no other", async () => {
  const { stack, version } = await database();
  await ok(version(IMAGE).up());
  const { uid } = (await stack.get("Pod", "db-0")).metadata;
  await failure(version(BAD).up());
  expect(changes(await ok(version(BAD).preview()))).toEqual([]);
  const result = await ok(version(IMAGE).up({ maxDeletes: 0 }));
  expect(changes(result)).toEqual(["delete Pod/db-1", "update StatefulSet/db"]);
  expect(result.steps.map(({ outcome }) => outcome)).toEqual(["done", "done"]);
  expect((await stack.get("Pod", "db-0")).metadata.uid).toBe(uid);
});

test.concurrent("--atomic brings it back", async () => {
  const { version } = await database();
  await ok(version(IMAGE).up());
  expect((await version(BAD).up({ atomic: true })).warnings.join()).toContain("back at revision 1");
  await ok(version(IMAGE).status());
});

test.concurrent.each([{}, { updateStrategy: { type: "RollingUpdate" } }, { podManagementPolicy: "Parallel" }])(
  "a first deployment with a bad image is mended: %j",
  async (spec) => {
    const { version } = await database();
    await failure(version(BAD, spec).up());
    await ok(version(IMAGE, spec).up());
  },
);

test.concurrent("a StatefulSet that someone has mended already only loses the pod", async () => {
  const { stack, version } = await database();
  await ok(version(IMAGE).up());
  await failure(version(BAD).up());
  await stack.kubectl(["set", "image", "statefulset/db", `db=${IMAGE}`]);
  expect(changes(await ok(version(IMAGE).up()))).toContain("delete Pod/db-1");
});

test.concurrent("under OnDelete, deleting pods stays the user's business", async () => {
  const { version } = await database();
  const spec = { updateStrategy: { type: "OnDelete" } };
  await failure(version(BAD, spec).up());
  expect(changes(await ok(version(IMAGE, spec).preview()))).toEqual(["update StatefulSet/db"]);
});
