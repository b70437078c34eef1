import { ConfigMap, Deployment, Service, interpolate } from "keelson";
import { PolicyPack } from "keelson/policy";
import { failure, ok, testStack, workload } from "@test-support/stacks";

const program = () => {
  const { clusterIP } = new Service("db", { spec: { ports: [{ port: 1 }] } }).spec;
  new ConfigMap("address", { data: { url: interpolate`db://${clusterIP}` } });
  new Deployment("web", { spec: workload("web", { env: [{ name: "DB", value: clusterIP }] }, { replicas: 0 }) });
};

const labelled = (props) => ({ ...props, metadata: { ...props.metadata, labels: { team: "shop" } } });

const pack = (remediate: (props: any) => object | undefined) =>
  new PolicyPack("acme", {
    policies: [
      {
        name: "mend",
        description: "",
        enforcementLevel: "remediate",
        remediateResource: ({ props }) => remediate(props),
      },
      {
        name: "team",
        description: "",
        enforcementLevel: "mandatory",
        validateResource: ({ props }, report) => void (props.metadata?.labels?.team || report("It has no team.")),
      },
    ],
  });

test.concurrent.each([
  ["copies a part", (props) => labelled({ ...props, data: props.data && { ...props.data } }), true],
  ["copies all as JSON", (props) => labelled(JSON.parse(JSON.stringify(props))), true],
  ["changes the value", (props) => labelled({ ...props, data: props.data && { url: `${props.data.url}` } }), true],
  ["must parse the value", (props) => (props.data && new URL(props.data.url), labelled(props)), false],
])("an object with an unknown value is mended by a policy that %s", async (_, remediate, isPlanned) => {
  const stack = await testStack({ policies: [pack(remediate)] });
  const { steps } = await ok(stack.with(program).preview());
  const [{ value }] = steps.find(({ kind }) => kind === "ConfigMap").patch;
  expect([value.metadata.labels.team, value.data.url]).toEqual([isPlanned ? "shop" : undefined, "[unknown]"]);
  await ok(stack.with(program).up());
  const { metadata, data } = await stack.get("ConfigMap", "address");
  expect([metadata.labels.team, data.url]).toEqual(["shop", expect.stringMatching(/^db:\/\/[\d.]+$/)]);
});

test.concurrent("what a postponed remediation doesn't mend is refused before its write", async () => {
  const stack = await testStack({
    policies: [pack((props) => (props.data ? void new URL(props.data.url) : labelled(props)))],
  });
  expect(await failure(stack.with(program).up())).toContain("It has no team.");
  expect(await stack.get("ConfigMap", "address")).toBeUndefined();
});
