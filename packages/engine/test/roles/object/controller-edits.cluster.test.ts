import { Role, RoleBinding, Service } from "keelson";
import {
  changes,
  customKind,
  declare,
  deploy,
  expectSettled,
  failure,
  limitedUser,
  ok,
  other,
  testStack,
} from "@test-support/objects";

test.concurrent(
  "a quantity that an operator has respelt in an atomic list is no conflict for the next image",
  async () => {
    const stack = await testStack();
    const { definition, instance, kind } = customKind();
    const program = (image: string) => () => {
      declare(definition);
      declare(instance("db", { nodes: [{ name: "main", image, cpu: "1000m" }] }));
    };
    await deploy(stack, program("db:1"));
    await other(stack, "operator").patch(kind, "db", {
      spec: { nodes: [{ name: "main", image: "db:1", cpu: "1", zone: "a" }] },
    });
    await expectSettled(stack, program("db:1"));
    for (const image of ["db:2", "db:3"]) {
      await deploy(stack, program(image), [`update ${kind}/db`]);
      expect((await stack.get(kind, "db")).spec.nodes).toEqual([{ name: "main", image, cpu: "1", zone: "a" }]);
    }
    await other(stack, "operator").patch(kind, "db", { spec: { nodes: [{ name: "main", image: "db:3", cpu: "2" }] } });
    expect(await failure(stack.with(program("db:4")).preview())).toContain("spec.nodes is managed by operator");
  },
);

test.concurrent("a key that a controller has added to a selector stays through changes and a rollback", async () => {
  const stack = await testStack();
  const program = (selector: Record<string, string>) => () =>
    new Service("web", { spec: { selector, ports: [{ port: 80 }] } });
  const selector = async () => (await stack.get("Service", "web")).spec.selector;
  await deploy(stack, program({ app: "web", tier: "front" }));
  await other(stack, "rollouts-controller").patch("Service", "web", { spec: { selector: { hash: "1" } } });
  await expectSettled(stack, program({ app: "web", tier: "front" }));
  await deploy(stack, program({ app: "shop" }), ["update Service/web"]);
  expect(await selector()).toEqual({ app: "shop", hash: "1" });
  await ok(stack.with().rollback(undefined, { skipAwait: true }));
  expect(await selector()).toEqual({ app: "web", tier: "front", hash: "1" });
  await other(stack, "kubectl-edit").patch("Service", "web", { spec: { selector: { debug: "1" } } });
  expect(changes(await ok(stack.with(program({ app: "web", tier: "front" })).preview()))).toEqual([
    "update Service/web",
  ]);
});

test.concurrent("a subject that another manager has added to a binding is a conflict", async () => {
  const stack = await testStack();
  const subjects = [{ kind: "User", name: "a" }];
  const program = () =>
    new RoleBinding("view", { roleRef: { apiGroup: "", kind: "ClusterRole", name: "view" }, subjects });
  await deploy(stack, program);
  await other(stack, "script").patch("RoleBinding", "view", { subjects: [...subjects, { kind: "User", name: "b" }] });
  expect(await failure(stack.with(program).preview())).toContain("subjects is managed by script");
});

test.concurrent("a namespace's admin renames a Role, and the plan says that its binding is replaced", async () => {
  const stack = await testStack();
  const { rules } = await stack.get("ClusterRole", "admin");
  const kubeconfig = await limitedUser(stack.namespace, rules);
  const admin = (name: string) =>
    stack.with(
      () => {
        new Role(name, { rules: [{ apiGroups: [""], resources: ["pods"], verbs: ["get"] }] });
        new RoleBinding("team", {
          roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "Role", name },
          subjects: [{ kind: "User", name: "a" }],
        });
      },
      { kubeconfig },
    );
  await ok(admin("reader").up());
  const expected = ["create Role/viewer", "delete Role/reader", "replace RoleBinding/team"];
  expect(changes(await ok(admin("viewer").preview()))).toEqual(expected);
  expect(changes(await ok(admin("viewer").up()))).toEqual(expected);
  await ok(admin("viewer").rollback());
  expect((await stack.get("RoleBinding", "team")).roleRef.name).toBe("reader");
});
