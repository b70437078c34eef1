import { Secret, secret } from "keelson";
import { move } from "../../../src/operations/move";
import {
  api,
  changes,
  failure,
  history,
  isWrite,
  maps,
  ok,
  proxy,
  stateful,
  testKubeconfig,
  uniqueName,
} from "@test-support/state";

const WHO_WHEN_WHY = /was suspended by \S+ at \d{4}-\d\d-\d\d \d\d:\d\d UTC: "database migration"\./;

test.concurrent("a suspended stack refuses every write, and says who, when and why", async () => {
  const stack = await stateful();
  await ok(stack.with(maps({ a: "1" })).up());
  await ok(stack.with(maps({ a: "2" })).up());
  const { suspended } = await ok(stack.with().suspend({ message: "database migration" }));
  expect(suspended).toMatchObject({ message: "database migration", user: expect.any(String) });

  const route = await proxy();
  const through = (program?) => stack.with(program, { kubeconfig: route.kubeconfig });
  const settings = (name: string) => ({ name, stateNamespace: stack.namespace, kubeconfig: route.kubeconfig });
  const other = uniqueName("other");
  await ok(stack.with(maps({ b: "1" }), { name: other }).up());
  const transfer = (from: string, to: string, what) =>
    move({ settings: settings(from), options: {} }, { to: settings(to), what });
  for (const run of [
    () => through(maps({ a: "3" })).up(),
    () => through(maps({ a: "2" })).up(),
    () => through(maps({ a: "3" })).up({ targets: ["a"], atomic: true }),
    () => through().rollback(),
    () => through().destroy(),
    () => through().forget(["a"]),
    () => transfer(stack.name, other, { targets: ["a"] }),
    () => transfer(other, stack.name, { targets: ["b"] }),
    () => transfer(stack.name, uniqueName("new"), "rename"),
  ])
    expect(await failure(run())).toMatch(WHO_WHEN_WHY);
  expect(route.requests.filter((one) => isWrite(one) && !/leases|reviews/.test(one.url))).toEqual([]);

  const preview = await ok(stack.with(maps({ a: "3" })).preview());
  expect([changes(preview), preview.warnings]).toEqual([["update ConfigMap/a"], [expect.stringMatching(WHO_WHEN_WHY)]]);
  expect((await ok(stack.with().status())).suspended).toEqual(suspended);

  expect((await ok(stack.with().resume())).suspended).toBeUndefined();
  await ok(stack.with(maps({ a: "3" })).up());
  expect(await history(stack.with())).toEqual(["1 ok", "2 ok", "3 ok"]);
});

test.concurrent("an expired stack stays while it is suspended", async () => {
  const stack = await stateful();
  await ok(stack.with(maps({ a: "1" })).up({ ttl: "1h" }));
  await stack.expire();
  await ok(stack.with().suspend());
  expect(await failure(stack.with().destroy({ expired: true }))).toContain("was suspended");
  expect(await stack.values()).toEqual({ a: "1" });
});

test.concurrent("a secret in the message is not stored, since the summary is for everyone", async () => {
  const stack = await stateful();
  await ok(stack.with(() => void new Secret("db", { stringData: { password: secret("hunter2hunter2") } })).up());
  await ok(stack.with().suspend({ message: "hunter2hunter2 has leaked \u001b[2J", showSecrets: true } as object));
  const { data } = await api("GET", `/api/v1/namespaces/${stack.namespace}/configmaps/${stack.owner.stateName}`);
  expect(JSON.parse(data["summary.json"]).suspended.message).toMatch(/^\[secret\] has leaked/);
  expect(data["summary.json"]).not.toMatch(/hunter2|u001b/);
});

test.concurrent("a stack that was never deployed can't be suspended, and gets no state", async () => {
  const stack = await stateful({ kubeconfig: testKubeconfig() });
  expect(await failure(stack.with().suspend())).toContain("has no state");
  expect(await failure(stack.with(undefined, { stateNamespace: uniqueName("none") }).suspend())).toContain(
    "has no state",
  );
  expect(await stack.stateSecrets()).toEqual([]);
});
