import { symlinkSync } from "node:fs";
import { getDeclaration, interpolate, output, secret } from "@keelson/core";
import { CustomResource, Deployment, Secret, Service } from "@keelson/kinds";
import { programPath } from "@test-support/programs";
import { kustomize, yaml } from "../src";
import { configMap, expand, folderOf } from "@test-support/expand";

const folder = folderOf({
  "two.yaml": `${configMap("a", "data: {k: v}\n")}---\n${configMap("b", "  namespace: shop\n")}`,
  "web.yaml":
    "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web, labels: {a: b}}\nspec: {replicas: {{ n }}, paused: true}\n",
  "secret.yaml": "stringData: {a: b}\n",
  "main.j2": '{% from "parts/macros.j2" import item %}{% for name in names %}{{ item(name) }}{% endfor %}',
  "parts/macros.j2": `{% macro item(name) %}---\n${configMap("{{ name }}")}{% endmacro %}`,
  "broken.j2": '{% include "parts/broken.j2" %}',
  "parts/broken.j2": "\n{{ nope }}",
  "overlay/kustomization.yaml": "namePrefix: prod-\nresources: [a.yaml]\n",
  "overlay/a.yaml": configMap("a", 'data: {k: "on"}\n'),
  "bad/kustomization.yaml": "resources: [missing.yaml]\n",
});
const file = `${folder}/two.yaml`;

describe("ConfigFile and ConfigGroup", () => {
  test("each object is a child with its file, line and fallback namespace", async () => {
    const { children } = await expand(
      () => new yaml.v2.ConfigFile("f", { file, namespace: output("team"), skipAwait: true }),
    );
    expect(children).toMatchObject([
      {
        name: "f:team/a",
        body: { role: "object", fallbackNamespace: "team" },
        location: { file, line: 1 },
        options: { skipAwait: true },
      },
      { name: "f:shop/b", location: { line: 7 } },
    ]);
  });

  test("objects are found by kind and name", async () => {
    const { result, valueOf } = await expand(() => new yaml.ConfigFile("f", { file, resourcePrefix: "p" }));
    expect(Object.keys(await valueOf(result.resources))).toEqual(["v1/ConfigMap::a", "v1/ConfigMap::shop/b"]);
    expect(
      await valueOf([
        result.getResource("v1/ConfigMap", "a").data.k,
        result.getResourceProperty("v1/ConfigMap", "ambient", "a", "data"),
      ]),
    ).toEqual(["v", { k: "v" }]);
    expect(getDeclaration(await valueOf(result.getCustomResource("v1/ConfigMap", "b")))?.name).toBe("p-shop/b");
    await expect(valueOf(result.getResource("v1/ConfigMap", "c"))).rejects.toThrow(
      "has no v1/ConfigMap c. It has v1/ConfigMap::a",
    );
  });

  test("transformations change objects and options, drop objects, and leave other copies of an anchor alone", async () => {
    const text = `${configMap("a", "  labels: &l {k: v}\ndata: *l\n")}---\n${configMap("b")}`;
    const change = (object, options) => {
      if (object.metadata.name === "b") return void (object.kind = "List");
      object.data.k = output("changed");
      options.protect = true;
    };
    const { children } = await expand(() => new yaml.ConfigGroup("g", { yaml: text, transformations: [change] }));
    expect(children).toMatchObject([
      { props: { metadata: { labels: { k: "v" } }, data: { k: "changed" } }, options: { protect: true } },
    ]);
  });

  test("plain objects may hold values that are unknown at plan time", async () => {
    const { objects } = await expand(() => {
      const ip = new Service("s", {}).spec.clusterIP;
      return new yaml.ConfigGroup("g", {
        objs: [{ apiVersion: "v1", kind: "ConfigMap", metadata: { name: output("a") }, data: { ip } }],
      });
    });
    expect(objects).toMatchObject([{ metadata: { name: "a" }, data: { ip: expect.any(Symbol) } }]);
  });

  test("the values of a secret text are secret, and its identity is not", async () => {
    const { children } = await expand(
      () => new yaml.ConfigGroup("g", { yaml: interpolate`${configMap("a")}data: {k: ${secret("hunter2")}}` }),
    );
    expect(children[0].shown).toMatchObject({ kind: "ConfigMap", metadata: { name: "a" }, data: { k: "[secret]" } });
  });

  test.each([
    [{ Files: file }, "Files is not an argument. Did you mean files?"],
    [{}, "There is nothing to read"],
    [{ yaml: "" }, "holds no objects"],
    [{ objs: [{ kind: "Pod" }] }, "objs[0]: the object has no apiVersion"],
    [{ files: file, template: "mako" }, 'template must be "jinja"'],
    [{ files: file, templateContext: {} }, "templateContext needs template"],
  ])("the arguments %j are refused", async (args: any, message) => {
    await expect(expand(() => new yaml.ConfigGroup("g", args))).rejects.toThrow(message);
  });

  test("yaml.Absent declares only the identities", async () => {
    const { children } = await expand(() => new yaml.Absent("old", { file }, { gracePeriodSeconds: 0 }));
    expect(
      children.map(({ body, props, options }) => [body.role, props.data, props.metadata, options.gracePeriodSeconds]),
    ).toEqual([
      ["absent", undefined, { name: "a" }, 0],
      ["absent", undefined, { name: "b", namespace: "shop" }, 0],
    ]);
  });
});

describe("templates", () => {
  const render = (body: string, templateContext = {}) =>
    expand(() => new yaml.ConfigGroup("g", { yaml: configMap("a", body), template: "jinja", templateContext }));
  const context = { text: 'a"<\nb', map: { k: [1, null] }, big: 2n ** 60n, no: false };

  test.each([
    ["{{ text | json }}", context.text],
    ["{{ text | base64 | b64decode | tojson }}", context.text],
    ['{{ "é😀" | tojson }}', "é😀"],
    ["{{ map }}", context.map],
    ["{{ [big] | json }}", [context.big]],
    ["|-\n  {{ text | indent(2) }}", context.text],
    ["|-{{ text | nindent(2) }}", context.text],
    ["{{ map.other.deeper | default(3) }}", 3],
    ["{% if nope is defined and nope %}1{% else %}2{% endif %}", 2],
    ["{% for key, value in map.items() %}{{ key }}{{ loop.index }}{% endfor %}", "k1"],
    ["{% set x = True %}{{ x and not no }}", true],
    ['x{{ "z" if no }}', "x"],
  ])("%j renders", async (body, expected) => {
    expect((await render(`s: ${body}\n`, context)).objects[0].s).toEqual(expected);
  });

  test.each([
    "{{ nope }}",
    "{{ nope | upper }}",
    "{% if nope %}{% endif %}",
    "{% for x in nope %}{% endfor %}",
    "{{ map.nope }}",
  ])("%s is an error", async (body) => {
    await expect(render(`s: ${body}`, context)).rejects.toThrow(/:5: (map\.)?nope is undefined/);
  });

  test("a syntax error has its line", async () => {
    await expect(render("s: {% nope %}")).rejects.toThrow(/:5: the template can't be rendered: unknown block tag/);
  });

  test("other files are found beside the template, and named in errors", async () => {
    const load = (name) =>
      expand(
        () =>
          new yaml.ConfigFile("f", {
            file: `${folder}/${name}`,
            template: "jinja",
            templateContext: { names: ["a", output("b")] },
          }),
      );
    expect((await load("main.j2")).children.map(({ name }) => name)).toEqual(["a", "b"]);
    await expect(load("broken.j2")).rejects.toThrow("parts/broken.j2:2: nope is undefined");
  });

  test("whatever is derived from a secret is secret", async () => {
    const { children } = await render(
      'data: {a: "{{ ("u:" + pw) | base64 }}", b: {{ pw | upper }}, c: {{ pin }}, d: {{ open }}}',
      { pw: secret("hunter2"), pin: secret(1234), open: "x" },
    );
    expect(children[0].shown.data).toEqual({ a: "[secret]", b: "[secret]", c: "[secret]", d: "x" });
    expect(children[0].props.data.b).toBe("HUNTER2");
  });

  test("an error does not repeat a secret", async () => {
    await expect(render("s: {% include pw | upper %}", { pw: secret("hunter2") })).rejects.toThrow(
      "there is no file [secret]",
    );
  });
});

describe("yaml.load", () => {
  const source = `${folder}/web.yaml`;
  const template = { template: "jinja", templateContext: { n: 3 } } as const;

  test("arguments override the file, and the result has the class's Outputs", async () => {
    const { children, result, valueOf, warnings } = await expand(() =>
      yaml.load(
        Deployment,
        "w",
        { source, ...template, metadata: output({ namespace: "shop" }), spec: { paused: false } },
        { ignoreChanges: ["spec.replicas"] },
      ),
    );
    expect(children).toMatchObject([
      { type: "Deployment", location: { file: source }, options: { ignoreChanges: ["spec.replicas"] } },
    ]);
    expect(await valueOf([result.metadata, result.spec])).toEqual([
      { name: "web", namespace: "shop", labels: { a: "b" } },
      { replicas: 3, paused: false },
    ]);
    expect(warnings).toEqual([]);
  });

  test("the file may leave its identity to the class and the logical name", async () => {
    const { objects, result, valueOf } = await expand(() =>
      yaml.load(Secret, "db", { source: `${folder}/secret.yaml`, type: "a/b" }),
    );
    expect(objects).toEqual([{ apiVersion: "v1", kind: "Secret", metadata: {}, type: "a/b", stringData: { a: "b" } }]);
    expect(await valueOf(result.type)).toBe("a/b");
    expect((await expand(() => yaml.load(CustomResource, "w", { source, ...template }))).objects[0].kind).toBe(
      "Deployment",
    );
  });

  test("another kind, or several objects, are refused", async () => {
    await expect(expand(() => yaml.load(Secret, "w", { source, ...template }))).rejects.toThrow(
      "web.yaml:2: its kind is Deployment, but the class is for Secret",
    );
    await expect(expand(() => yaml.load(Secret, "w", { source: file }))).rejects.toThrow(
      "two.yaml:7: it holds 2 objects",
    );
  });
});

describe("kustomize.Directory", () => {
  const directory = `${folder}/overlay`;

  test("the built objects become children", async () => {
    const { children } = await expand(() => new kustomize.v2.Directory("k", { directory, namespace: "shop" }));
    expect(children).toMatchObject([
      { name: "k:shop/prod-a", props: { data: { k: "on" } }, location: { file: directory } },
    ]);
  });

  test("a failure carries kustomize's words, and a folder can't pass for a flag", async () => {
    await expect(expand(() => new kustomize.Directory("k", { directory: `${folder}/bad` }))).rejects.toThrow(
      /kustomize failed: .*missing\.yaml/,
    );
    await expect(expand(() => new kustomize.Directory("k", { directory: "--help" }))).rejects.toThrow("no such folder");
  });

  test("kubectl stands in for kustomize", async () => {
    const bin = folderOf({});
    symlinkSync(programPath("kubectl"), `${bin}/kubectl`);
    const environment = jest.replaceProperty(process, "env", { PATH: bin });
    const { objects } = await expand(() => new kustomize.Directory("k", { directory })).finally(() =>
      environment.restore(),
    );
    expect(objects).toMatchObject([{ metadata: { name: "prod-a" } }]);
  });

  test("a missing program says how to install it", async () => {
    const environment = jest.replaceProperty(process, "env", { PATH: folder });
    await expect(
      expand(() => new kustomize.Directory("k", { directory })).finally(() => environment.restore()),
    ).rejects.toThrow("brew install kustomize");
  });
});
