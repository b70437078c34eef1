// The file in format-4/ was written by the first build with that format. Never regenerate or edit it.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { api, changes, createNamespace, failure, limitedUser, ok, stateful } from "@test-support/state";

test("the sample of format 4 opens whole: its suspension, its hold, its repair, its setting and its certificate", async () => {
  const namespace = await createNamespace("format-4");
  for (const object of JSON.parse(readFileSync(join(__dirname, "format-4/state.json"), "utf8")))
    await api("POST", `/api/v1/namespaces/${namespace}/${object.kind.toLowerCase()}s`, object);
  const stack = await stateful({ name: "sample", namespace });
  const deployed = (more = {}) => stack.with(undefined, { program: undefined, ...more });

  const viewer = await limitedUser(namespace, [{ apiGroups: [""], resources: ["configmaps"], verbs: ["get", "list"] }]);
  for (const more of [{}, { kubeconfig: viewer }])
    expect(await deployed(more).status()).toMatchObject({
      suspended: { user: "admin", message: "incident" },
      holds: [{ message: "hot fix", ids: ["home//ConfigMap/format-4/held"] }],
      reconcile: { mode: "repair", serviceAccount: "deployer", shard: "sample" },
      certificates: [{ name: "ca" }],
    });
  expect((await deployed().status()).steps.find(({ name }) => name === "plain")?.location).toBe("stack.js:3");
  expect((await ok(deployed().revisions())).repairs).toMatchObject([
    { ok: true, revision: 1, objects: [{ fields: ["data.value"] }] },
  ]);
  expect(await failure(deployed().rollback(1))).toContain('"incident"');
  await ok(deployed().resume());
  expect(changes(await ok(deployed().rollback(1)))).toEqual(["create ConfigMap/plain"]);
});
