import fc from "fast-check";
import { render as resolve } from "@keelson/engine";
import { runProgram } from "@keelson/program";
import * as k from "keelson";
import { ComponentResource, ConfigMap, Deployment, Namespace, Provider, Service } from "keelson";
import { render } from "keelson/testing";

const resolved = (program: () => unknown, namespace?: string) =>
  resolve({ name: "shop", namespace }, (redactor) => runProgram({ name: "shop", program }, true, redactor));

/** Each edge as `dependent > dependency (strength)`, by logical name. */
async function edgesOf(program: () => unknown): Promise<string[]> {
  const { resources, errors } = await resolved(program);
  expect(errors).toEqual([]);
  const name = ({ urn }) => urn.split("::").at(-1);
  return resources
    .flatMap((one) => one.needs.map(({ resource, strength }) => `${name(one)} > ${name(resource)} (${strength})`))
    .sort();
}

const group = (name: string, opts?: k.ComponentResourceOptions) =>
  new ComponentResource("acme:index:Group", name, {}, opts);
const pod = (spec: object): any => ({ spec: { template: { spec: { containers: [], ...spec } } } });

describe("edges", () => {
  test("a status and dependsOn wait for readiness, and any other Output only for existence", async () => {
    const edges = await edgesOf(() => {
      const web = new Service("web");
      new ConfigMap("a", { data: { ip: web.spec.clusterIP } });
      new ConfigMap("b", { data: { ip: web.status.loadBalancer.ingress[0].ip, id: web.id } });
      new ConfigMap("c", {}, { dependsOn: web });
      new ConfigMap("d", {}, { parent: web });
    });
    expect(edges).toEqual(["a > web (exists)", "b > web (ready)", "c > web (ready)", "d > web (exists)"]);
  });

  test.each<[string, (resource: k.Resource) => any]>([
    ["a list", (a) => [a]],
    ["a promise", (a) => Promise.resolve(a)],
    ["an Output of a list of promises", (a) => k.output([Promise.resolve(a)])],
    ["a list with Outputs and gaps", (a) => [undefined, k.output(1).apply(() => a)]],
  ])("dependsOn takes %s", async (_, form) => {
    expect(await edgesOf(() => void new ConfigMap("b", {}, { dependsOn: form(new ConfigMap("a")) }))).toEqual([
      "b > a (ready)",
    ]);
  });

  test("dependsOn covers a component's descendants on both sides", async () => {
    const edges = await edgesOf(() => {
      const first = group("first");
      const second = group("second", { dependsOn: first });
      new ConfigMap("b", {}, { parent: group("inner2", { parent: second }) });
      new ConfigMap("a", {}, { parent: group("inner1", { parent: first }) });
    });
    expect(edges).toEqual(["b > a (ready)"]);
  });

  test("depending on one's own component means its earlier children, those of a source included", async () => {
    const edges = await edgesOf(() => {
      const parent = group("app");
      const objs = [{ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a" } }];
      new k.yaml.v2.ConfigGroup("file", { objs }, { parent });
      new ConfigMap("b", {}, { parent, dependsOn: parent });
      new ConfigMap("c", {}, { parent });
    });
    expect(edges).toEqual([expect.stringMatching(/^b > .*a \(ready\)$/)]);
  });

  test("namespaces, CRDs and what a pod names come first, and webhooks last, in whatever order they are declared", async () => {
    const metadata = { namespace: "apps" };
    const { objects } = await render(() => {
      new k.ValidatingWebhookConfiguration("hook");
      new Deployment("web", { metadata, ...pod({ serviceAccountName: "robot" }) });
      new k.CustomResource("widget", { apiVersion: "example.com/v1", kind: "Widget" });
      new k.ServiceAccount("robot", { metadata });
      new Namespace("apps");
      const spec = {
        group: "example.com",
        scope: "Cluster",
        names: { kind: "Widget", plural: "widgets" },
        versions: [],
      };
      new k.CustomResourceDefinition("crd", { spec });
    });
    expect(objects.map(({ metadata }) => metadata.name)).toEqual(["apps", "robot", "web", "crd", "widget", "hook"]);
    expect(objects[4].metadata).toEqual({ name: "widget" });
  });

  test("what a pod names gives way where it would close a cycle", async () => {
    const edges = await edgesOf(() => {
      const web = new Deployment("web", pod({ volumes: [{ name: "v", configMap: { name: "late" } }] }));
      new ConfigMap("late", {}, { dependsOn: web });
    });
    expect(edges).toEqual(["late > web (ready)"]);
  });

  test.each<[string, (later: k.Output<any>) => [object, object]]>([
    ["dependsOn", (later) => [{}, { dependsOn: later }]],
    ["Outputs", (later) => [{ data: { b: (later as any).metadata.name } }, {}]],
  ])("a cycle of %s is printed with each resource's line", async (_, closing) => {
    const program = () => {
      const [later, resolve] = k.deferredOutput<any>();
      const a = new ConfigMap("a", ...closing(later));
      resolve(k.output(new ConfigMap("b", { data: { a: a.metadata.name } })));
    };
    const line = "ConfigMap \\S+ \\(\\S+graph.test.ts:\\d+\\)";
    await expect(render(program)).rejects.toThrow(
      new RegExp(`in a cycle:\n  ${line}\n  needs ${line}\n  needs ${line}\nRemove`),
    );
  });

  test("any graph is put in order if it has no cycle, and refused if it has one", async () => {
    const edges = fc.array(fc.tuple(fc.nat(5), fc.nat(5), fc.boolean()), { maxLength: 7 });
    const property = fc.asyncProperty(edges, async (edges) => {
      const { resources, errors } = await resolved(() => {
        const maps: ConfigMap[] = [];
        const targets = (from, byOutput) =>
          edges.filter((edge) => edge[0] === from && edge[2] === byOutput).map(([, to]) => maps[to]);
        for (let i = 0; i < 6; i++) {
          const names = Promise.resolve().then(() => k.concat(...targets(i, true).map((map) => map.metadata.name)));
          maps.push(
            new ConfigMap(
              `m${i}`,
              { data: { names: names as never } },
              { dependsOn: Promise.resolve().then(() => targets(i, false)) },
            ),
          );
        }
      });
      let left = edges;
      for (let i = 0; i < 7; i++) left = left.filter(([, to]) => left.some(([from]) => from === to));
      if (left.length > 0) return expect(errors.join()).toContain("in a cycle");
      const place = (i) => resources.findIndex(({ manifest }) => manifest!.metadata.name === `m${i}`);
      expect(errors).toEqual([]);
      for (const [from, to] of edges) expect(place(to)).toBeLessThan(place(from));
    });
    await fc.assert(property, { seed: 4, numRuns: 150 });
  });

  test("10,000 resources may each read the one before", async () => {
    const { objects, outputs } = await render(() => {
      let last = new ConfigMap("m0", { data: { n: "0" } });
      for (let i = 1; i < 10_000; i++)
        last = new ConfigMap(`m${i}`, { data: { n: last.data.n.apply((n) => `${+n + 1}`) } });
      return { n: last.data.n };
    });
    expect([objects.length, outputs.n]).toEqual([10_000, "9999"]);
  });
});

describe("identities", () => {
  test("two owners of one object are an error that names both lines", async () => {
    const error = await render(() => {
      new k.autoscaling.v1.HorizontalPodAutoscaler("a", { metadata: { name: "web" } });
      new k.autoscaling.v2.HorizontalPodAutoscaler("web");
    }).catch(({ message }) => message);
    const [second, first] = [...error.matchAll(/default\/web \(\S+graph.test.ts:(\d+)\)/g)].map(([, line]) => +line);
    expect(second).toBe(first + 1);
  });

  test("one name in two clusters is two objects, but not through two providers of one connection", async () => {
    const program = (other: string) => () => {
      for (const [name, context] of [
        ["east", "east"],
        ["west", other],
      ]) {
        new ConfigMap(
          name,
          { metadata: { name: "site" }, data: { name } },
          { provider: new Provider(name, { context }) },
        );
      }
    };
    const { get } = await render(program("west"));
    expect(get(ConfigMap, "site", "west").data).toEqual({ name: "west" });
    expect(() => get(ConfigMap, "site")).toThrow(/several objects:\n.*provider east.*\n.*provider west/);
    await expect(render(program("east"))).rejects.toThrow("The same thing is declared by");
  });

  test("the namespace comes from the object, then the provider, then the run", async () => {
    const program = () => {
      const provider = new Provider("p", { namespace: "provided" });
      new ConfigMap("a", { metadata: { namespace: "own" } }, { provider });
      new ConfigMap("b", {}, { provider });
      new ConfigMap("c");
      new Namespace("d", { metadata: { namespace: "own" } });
    };
    const { objects } = await render(program, { namespace: "run" });
    expect(objects.map(({ metadata }) => metadata.namespace)).toEqual(["own", "provided", "run", undefined]);
    const defaulted = async (namespace?) =>
      (await resolved(program, namespace)).resources.filter((one) => one.namespaceDefaulted).map(({ title }) => title);
    expect([await defaulted(), await defaulted("default")]).toEqual([["ConfigMap default/c"], []]);
  });

  test("a URN holds the parents' types, and createUrn spells the same", async () => {
    const { outputs } = await render(
      () => {
        const parent = group("app");
        const map = new ConfigMap("a", {}, { parent });
        return { urn: map.urn, made: k.createUrn("a", k.resourceType(map), parent.urn), id: map.id };
      },
      { name: "shop", stack: "dev" },
    );
    const urn = "urn:keelson:dev::shop::acme:index:Group$kubernetes:core/v1:ConfigMap::a";
    expect(outputs).toEqual({ urn, made: urn, id: "default/a" });
  });

  test("an object and a patch of it may not share a field manager", async () => {
    const program = () => {
      const parent = group("app", { fieldManager: "team" });
      new ConfigMap("a", {}, { parent });
      new k.ConfigMapPatch("a", { data: { b: "1" } }, { parent });
    };
    await expect(render(program)).rejects.toThrow("each would remove the other's fields");
  });
});

describe("transformations", () => {
  const step =
    (word: string) =>
    ({ props }: any) => ({ props: { ...props, data: { trail: `${props.data?.trail ?? ""}${word} ` } }, opts: {} });

  test("the resource's own run first, then its ancestors', then the stack's, and transforms after them all", async () => {
    const both = (word: string) => ({
      transformations: [step(word)],
      transforms: [async (args) => step(word.toUpperCase())(args)],
    });
    const { get } = await render(() => {
      k.runtime.registerStackTransformation(step("stack"));
      k.runtime.registerResourceTransform(step("STACK"));
      const parent = group("inner", { parent: group("outer", both("outer")), ...both("inner") });
      new ConfigMap("a", {}, { parent, ...both("own") });
    });
    expect(get(ConfigMap, "a").data.trail).toBe("own inner outer stack OWN INNER OUTER STACK ");
  });

  test("changing one resource's arguments in place leaves another that shares them alone", async () => {
    const { all } = await render(() => {
      const args = { data: { a: "1" } };
      new ConfigMap("a", args, { transformations: [({ props }) => void (props.data.a = "2")] });
      new ConfigMap("b", args);
    });
    expect(all(ConfigMap).map(({ data }) => data.a)).toEqual(["2", "1"]);
  });

  test("an import that a stack transformation adds names the object", async () => {
    const { objects } = await render(() => {
      k.runtime.registerStackTransformation(({ props, opts }) => ({
        props,
        opts: k.mergeOptions(opts, { import: "shop/a-1a2b" }),
      }));
      new ConfigMap("a");
    });
    expect(objects[0].metadata).toEqual({ name: "a-1a2b", namespace: "shop" });
  });

  test("a provider that a component's transform sets reaches its children", async () => {
    const { get } = await render(() => {
      const provider = new Provider("p", { namespace: "there" });
      const transforms = [({ custom, props, opts }) => (custom ? undefined : { props, opts: { ...opts, provider } })];
      new ConfigMap("a", {}, { parent: group("app", { transforms }) });
    });
    expect(get(ConfigMap, "a").metadata.namespace).toBe("there");
  });
});
