import { ClusterApplication } from "../src";
import { configMap, expand } from "@test-support/expand";

const cluster: any = { version: async () => "1.34.3", user: async () => "arn:aws:iam::1:user/ci" };
const application = (args) =>
  expand(() => new ClusterApplication("app", { yamlContent: configMap("a"), ...args }), { cluster });
const condition = { kind: "ConfigMap", name: "a", jsonPath: "$.data.k", operator: "NotEmpty" };

test("by default the objects go to the default namespace, and must not exist", async () => {
  const { children, result, valueOf } = await application({});
  expect(children).toMatchObject([{ body: { fallbackNamespace: "default", ifExists: undefined, unchecked: false } }]);
  expect(await valueOf(result.waitUntilData)).toEqual([]);
});

test("Apply borrows what exists, and Basic leaves validation to the write", async () => {
  expect((await application({ creationMode: "Apply", validationMode: "Basic" })).children[0].body).toMatchObject({
    ifExists: "borrow",
    unchecked: true,
  });
});

test.each([
  ["shop", false, true],
  ["shop", true, undefined],
  ["arms-prom", true, true],
])(
  "the namespace %s with defaultNamespaceDeletion %s is retained: %s",
  async (name, defaultNamespaceDeletion, retained) => {
    const args = { defaultNamespace: name, defaultNamespaceDeletion };
    const implied = await application(args);
    expect(implied.children[0].body).toMatchObject({ kind: "Namespace", shared: true, ifExists: "leave" });
    expect(implied.children[0].options.retainOnDelete).toBe(retained);
    const written = await application({
      ...args,
      yamlContent: `apiVersion: v1\nkind: Namespace\nmetadata: {name: ${name}}`,
    });
    expect(written.children.map(({ options }) => options.retainOnDelete)).toEqual([retained]);
  },
);

test("the Delete stage declares no object, only what to apply at deletion", async () => {
  const { children } = await application({ stage: "Delete", defaultNamespace: "shop" });
  expect(children).toMatchObject([
    {
      body: { role: "on-delete" },
      props: { namespace: "shop", manifests: [{ kind: "ConfigMap" }], createOnly: true, createNamespace: true },
    },
  ]);
});

test("conditions are awaited after the objects have come, or gone", async () => {
  const { children, result, valueOf, reads } = await application({
    waitUntil: [condition, { ...condition, operator: "Empty", stage: "Delete" }],
  });
  expect(children).toMatchObject([
    { name: "app:on-delete", props: { conditions: [{ operator: "Empty" }] } },
    { name: "app:default/a", after: ["app:on-delete"] },
    {
      body: { role: "wait" },
      props: { conditions: [{ ...condition, namespace: "default" }] },
      after: expect.arrayContaining(["app:default/a"]),
    },
  ]);
  await valueOf(result.waitUntilData);
  expect(reads).toEqual(["app:waitUntil data"]);
});

test("the admin role and its binding are shared, and come before the objects", async () => {
  const [role, binding, object] = (await application({ rolePolicy: "EnsureAdminRoleAndBinding" })).children;
  const name = "keelson:application-admin:arn:aws:iam::1:user-ci";
  expect(role).toMatchObject({
    body: { kind: "Role", shared: true },
    props: { metadata: { name, namespace: "default" } },
  });
  expect(binding.props).toMatchObject({ roleRef: { name }, subjects: [{ name: "arn:aws:iam::1:user/ci" }] });
  expect(object.after).toEqual([binding.name]);
});

test("clusterId becomes the provider of all the children", async () => {
  expect((await application({ clusterId: "east" })).children[0].options.provider?.getInputs()).toEqual({
    contextOrCluster: "east",
  });
});

test.each([
  [{ yamlContent: "" }, "yamlContent is required"],
  [{ yamlContent: "a: [", validationMode: "Basic" }, "app.yamlContent:2: this is not valid YAML"],
  [{ creationMode: "apply" }, 'creationMode must be "Normal" or "Apply"'],
  [{ DefaultNamespace: "a" }, "Did you mean defaultNamespace?"],
  [{ waitUntil: [{ ...condition, operator: "Equals" }] }, "waitUntil[0].value is required"],
  [{ waitUntil: [{ ...condition, operator: "Equals", value: "{", valueType: "Json" }] }, "is not JSON"],
  [{ waitUntil: [{ ...condition, timeout: -1 }] }, "waitUntil[0].timeout must be"],
])("the arguments %j are refused", async (args, message) => {
  await expect(application(args)).rejects.toThrow(message);
});
