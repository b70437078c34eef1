import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ConfigMap, Deployment, GeneratedSecret, Namespace, Secret, Service, type Stack } from "keelson";
import { api, changes, failure, maps, ok, scratchDirectory, stateful, uniqueName, workload } from "@test-support/state";

async function saved(stack: Stack): Promise<{ plan: string }> {
  const plan = join(scratchDirectory(), "plan.json");
  await ok(stack.preview({ savePlan: plan }));
  return { plan };
}

test.concurrent("a first deployment follows its plan, which holds no secret and can't be used twice", async () => {
  const [name, inner] = [uniqueName("state"), uniqueName("inner")];
  const stack = await stateful({ namespace: name });
  const program = (pin: string) => () => {
    new Namespace(name);
    const metadata = { namespace: new Namespace(inner).metadata.name };
    const secret = new Secret("db", { stringData: { pin } });
    const service = new Service("web", { spec: { ports: [{ port: 80 }] } });
    new ConfigMap("address", { metadata, data: { ip: service.spec.clusterIP, type: service.spec.type } });
    const envFrom = [{ secretRef: { name: secret.metadata.name } }];
    new Deployment("web", { spec: workload("web", { envFrom }, { replicas: 0 }) });
  };
  const options = await saved(stack.with(program("hunter2-hunter2")));
  expect(readFileSync(options.plan, "utf8")).not.toMatch(new RegExp(`hunter2|${btoa("hunter2-hunter2")}`));
  expect(await failure(stack.with(program("another")).up(options))).toContain(
    `Secret ${name}/db has changed in the program`,
  );

  const confirm = () => Promise.reject(new Error("A reviewed plan needs no question."));
  expect((await ok(stack.with(program("hunter2-hunter2")).up({ ...options, confirm }))).summary.create).toBe(6);
  expect(await failure(stack.with(program("hunter2-hunter2")).up(options))).toContain("deployed or destroyed since");
});

test.concurrent(
  "updates, replacements and deletions follow their plan, whatever others add to the objects",
  async () => {
    const stack = await stateful();
    const program = (value: string) => () => {
      maps({ a: value, [`only-${value}`]: value })();
      new ConfigMap("fixed", { immutable: true, data: { value } });
      new Deployment("web", { spec: workload("web", { args: [value] }) });
    };
    await ok(stack.with(program("1")).up());
    const options = await saved(stack.with(program("2")));
    await api("PATCH", `/api/v1/namespaces/${stack.namespace}/configmaps/a`, {
      metadata: { labels: { by: "others" } },
    });
    await ok(stack.with(program("2")).preview(options));
    expect(changes(await ok(stack.with(program("2")).up(options)))).toHaveLength(5);
    expect(await stack.values()).toEqual({ a: "2", "only-2": "2", fixed: "2" });
  },
);

test.concurrent("values that are generated anew for the run don't void its plan", async () => {
  const stack = await stateful();
  const program = (keys: string[]) => () => {
    const { stringData } = new GeneratedSecret("db", { keys });
    new Secret("url", { stringData: { url: stringData.apply((values) => `db://${Object.values(values).join("@")}`) } });
  };
  for (const keys of [["one"], ["one", "two"]]) {
    const next = stack.with(program(keys));
    expect(changes(await ok(next.up(await saved(next))))).toHaveLength(2);
  }
  const options = await saved(stack.with(program(["one", "two", "three"])));
  expect(await failure(stack.with(program(["one", "two", "four"])).up(options))).toContain("changed in the program");
});

test.concurrent("drift since the plan is refused, object by object", async () => {
  const stack = await stateful();
  await ok(stack.with(maps({ changed: "1", same: "1", leaving: "1", calm: "1" })).up());
  const next = stack.with(maps({ changed: "2", same: "1", calm: "2" }));
  const options = await saved(next);
  const path = `/api/v1/namespaces/${stack.namespace}/configmaps`;
  for (const name of ["changed", "same"])
    await api("PATCH", `${path}/${name}?fieldManager=kubectl-edit`, { data: { value: "hotfix" } });
  await api("DELETE", `${path}/leaving`);
  for (const run of [next.preview(options), next.up(options)]) {
    expect((await failure(run)).replaceAll(`ConfigMap ${stack.namespace}/`, "").split("\n").slice(1, -1)).toEqual([
      "  changed has changed in the cluster",
      "  same has changed in the cluster: it was to be same, and is now to be update",
      "  leaving was to be delete, and is no longer in the plan",
    ]);
  }
  expect(await stack.values()).toEqual({ changed: "hotfix", same: "hotfix", calm: "1" });
});

test.concurrent("a program that has changed since the plan is refused", async () => {
  const stack = await stateful();
  await ok(stack.with(maps({ a: "1", b: "1" })).up());
  const options = await saved(stack.with(maps({ a: "2", b: "1" })));
  const errors = await failure(stack.with(maps({ a: "3", c: "1" })).up(options));
  expect(errors).toContain("/a has changed in the program");
  expect(errors).toContain("/b has changed in the program");
  expect(errors).toContain("/c was not in it, and is now to be: create");
  expect(await stack.values()).toEqual({ a: "1", b: "1" });
});

test.concurrent("a plan of another stack, or a file that is no plan, is refused", async () => {
  const [stack, other] = await Promise.all([stateful(), stateful()]);
  const program = maps({ a: "1" });
  const { plan } = await saved(stack.with(program));
  expect(await failure(other.with(program).up({ plan }))).toContain(`made for the stack ${stack.owner.id}`);
  expect(await failure(stack.with().destroy({ plan }))).toContain("destroy() has no option plan");
  expect(await failure(stack.with(program).up({ savePlan: plan }))).toContain("up() has no option savePlan");
  expect(await failure(stack.with(program).up({ plan: `${plan}.gone` }))).toMatch(/not a saved plan: ENOENT/);

  const text = readFileSync(plan, "utf8");
  for (const [content, cause] of [
    ["", "it is not JSON"],
    ["null", "it names no format"],
    ['{"ok":true,"steps":[]}', "it names no format"],
    [text.replace('"format": 1', '"format": 2'), "Upgrade Keelson"],
    [text.replace('"declared"', '"other"'), 'the "declared" of its step 1 is missing'],
  ]) {
    writeFileSync(plan, content!);
    expect(await failure(stack.with(program).up({ plan }))).toContain(cause);
  }
  expect(await stack.values()).toEqual({});

  // As PowerShell passes a file on.
  writeFileSync(plan, `\ufeff${text.replaceAll("\n", "\r\n")}`, "utf16le");
  await ok(stack.with(program).up({ plan }));
});

test.concurrent("a preview that fails saves no plan", async () => {
  const [stack, savePlan] = [await stateful(), join(scratchDirectory(), "plan.json")];
  await failure(stack.with(maps({ "Not a name": "1" })).preview({ savePlan }));
  expect(existsSync(savePlan)).toBe(false);
  expect(await failure(stack.with().preview({ savePlan: join(__filename, "inside") }))).toContain("can't be saved");
});

test.concurrent("a saved plan that keeps an object is refused once that would be deleted", async () => {
  const [stack, plan] = [await stateful(), join(scratchDirectory(), "plan.json")];
  const kept = (retainOnDelete: boolean) => () => void new ConfigMap("a", { data: { value: "1" } }, { retainOnDelete });
  await ok(stack.with(kept(true)).up());
  expect((await ok(stack.with().preview({ savePlan: plan }))).steps).toMatchObject([{ retained: true }]);
  await ok(stack.with(kept(false)).up());

  expect(await failure(stack.with().up({ plan, maxDeletes: 1 }))).toContain("no longer holds");
  expect(await stack.values()).toEqual({ a: "1" });
});
