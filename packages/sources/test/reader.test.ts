import { createServer } from "node:http";
import { parseManifests, readManifests } from "../src";
import { configMap, folderOf } from "@test-support/expand";

const failure = (input: string | Buffer) => {
  try {
    return parseManifests(input, "f.yaml");
  } catch (error: any) {
    return error.message;
  }
};
const laughs = Array.from({ length: 12 }, (_, n) => `a${n + 1}: &a${n + 1} [${`*a${n},`.repeat(9)}]`).join("\n");

test.each<[string, string | Buffer, string]>([
  [
    "a misspelt apiVersion",
    `${configMap("a")}---\nkind: Pod\napiversion: v1`,
    "f.yaml:7: the object has no apiVersion. Did you mean apiVersion instead of apiversion?",
  ],
  ["an empty file", "", "f.yaml:1: it holds no objects"],
  ["a file of comments", "# a\n---\n", "f.yaml:1: it holds no objects"],
  ["an empty List", "apiVersion: v1\nkind: List\nitems: []", "it holds no objects"],
  ["a number for a name", configMap("123"), "f.yaml:4: metadata.name is not text"],
  ["a generated name", "apiVersion: v1\nkind: Pod\nmetadata: {generateName: a-}", "Give it a metadata.name"],
  ["a web page", "<html>Not found</html>", "f.yaml:1: this is not a Kubernetes object"],
  ["a kustomization", "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization", "kustomize.Directory"],
  ["an unrendered placeholder", configMap("{{ name }}"), "f.yaml:4: a key is null or not text"],
  ["a Markdown fence", `\`\`\`yaml\n${configMap("a")}\`\`\``, "f.yaml:1: this is a Markdown fence"],
  ["a no-break space", configMap("a").replace("kind: ", "kind:\u00a0"), "f.yaml:2: this line has a no-break space"],
  ["a tab", configMap("a", "data:\n\ta: b\n"), "f.yaml:6: a tab is used"],
  [
    "text that kubectl would ignore",
    `${configMap("a")}...\n${configMap("b")}`,
    "f.yaml:5: kubectl would not read what follows",
  ],
  ["Latin-1", Buffer.from(configMap("a", "# é"), "latin1"), "f.yaml:5: this is not UTF-8"],
  ["aliases that explode", configMap("a", `a0: &a0 [x]\n${laughs}`), "aliases expand beyond the limit"],
  ["an alias of itself", configMap("a", "s: &s [*s]"), "nested deeper than the limit"],
  ["deep nesting", configMap("a", `s: ${"[".repeat(100_000)}`), "nested deeper than the limit"],
  ["a huge file", Buffer.alloc(65 * 1024 * 1024, "#"), "larger than the limit of 64 MiB"],
])("%s is refused, with its place", (_title, input, message) => {
  expect(failure(input)).toContain(message);
});

test("a version directive, and files joined with their byte order marks, are read", () => {
  expect(parseManifests(`%YAML 1.1\n---\n${configMap("a")}\ufeff---\n${configMap("b")}`, "f")).toHaveLength(2);
});

test("all broken documents are reported together", () => {
  expect(failure("a: [\n---\nb: 1\n---\nc: *x\n").match(/^f\.yaml:\d+/gm)).toHaveLength(2);
});

test.each(["*hunter2", "!hunter2!x y", '"hunter2', "hunter2: a: b", "!!int hunter2", "@hunter2"])(
  "the error for the value %s does not repeat it",
  (value) => {
    const message = failure(configMap("a", `stringData:\n  password: ${value}\n`));
    expect(message).toMatch(/^f\.yaml:\d/);
    expect(message).not.toContain("hunter2");
  },
);

test("a key given twice is a warning, and overriding a merged key is not", () => {
  const warn = jest.fn();
  parseManifests(configMap("a", "data:\n  <<: {b: x}\n  b: z\n  a: x\n  a: z\n"), "f.yaml", { warn });
  expect(warn.mock.calls).toEqual([['f.yaml:9: the key "a" is also on line 8. The last one wins.']]);
});

test("a no-break space that silently turns a key into text is a warning", () => {
  const warn = jest.fn();
  parseManifests(configMap("a", "data:\n  k:\u00a0v\n"), "f.yaml", { warn });
  expect(warn.mock.calls).toEqual([[expect.stringContaining("f.yaml:6: a no-break space")]]);
});

test("an integer beyond 2^53 is exact", () => {
  expect(parseManifests(configMap("a", "s: [9007199254740991, 9223372036854775807]"), "f")[0].object.s).toEqual([
    9007199254740991,
    9223372036854775807n,
  ]);
});

test("the output of kubectl get reads like the clean file", () => {
  const exported = `  uid: u\n  resourceVersion: "1"\n  creationTimestamp: "2026-01-01T00:00:00Z"\n  managedFields: []\n  annotations:\n    kubectl.kubernetes.io/last-applied-configuration: "{}"\nstatus: {a: 1}\n`;
  expect(parseManifests(configMap("a", exported), "f")[0].object).toEqual(
    parseManifests(configMap("a"), "f")[0].object,
  );
});

test("objects and fields know their lines", () => {
  const [, second] = parseManifests(
    `${configMap("a")}---\n# note\n${configMap("b", 'spec:\n  ports:\n  - name: a\n    port: 1\n  - "x"\n')}`,
    "f",
  );
  const paths = [["spec", "ports", 0, "port"], "spec.ports[1]", "spec.missing.deeper", []];
  expect([second.line, ...paths.map((path) => second.lineOf(path))]).toEqual([7, 14, 15, 11, 7]);
});

describe("locations", () => {
  const folder = folderOf({
    "b.yml": configMap("b"),
    "a.yaml": configMap("a"),
    "notes.txt": "x",
    "sub/c[1].yaml": configMap("c"),
  });
  const names = async (...locations: string[]) =>
    (await readManifests(locations)).map(({ object }) => object.metadata.name).join();

  test("folders, globs and paths are read in order, each file once", async () => {
    expect(await names(folder)).toBe("a,b");
    expect(await names(`${folder}/**/*.yaml`, `${folder}/a.yaml`)).toBe("a,c");
    expect(await names(`${folder}/sub/c[1].yaml`)).toBe("c");
  });

  test("what matches nothing is an error", async () => {
    await expect(names(`${folder}/*.json`)).rejects.toThrow("the pattern matches no file");
    await expect(names(`${folder}/d.yaml`)).rejects.toThrow("d.yaml: there is no such file");
    await expect(names(folderOf({}))).rejects.toThrow("the folder holds no");
  });

  test("a URL is retried, logged in to, and shown without its credentials", async () => {
    let calls = 0;
    const server = createServer((request, response) => {
      response.statusCode =
        request.headers.authorization !== `Basic ${btoa("me:pw")}` ? 401 : ++calls === 1 ? 503 : 200;
      response.end(configMap("remote"));
    });
    await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
    const host = `127.0.0.1:${(server.address() as any).port}`;
    try {
      expect(await readManifests([`http://me:pw@${host}/a.yaml?token=t`])).toMatchObject([
        { file: `http://${host}/a.yaml` },
      ]);
      await expect(names(`http://me:wrong@${host}/a.yaml`)).rejects.toThrow(
        `http://${host}/a.yaml: the server answered 401`,
      );
    } finally {
      server.close().closeAllConnections();
    }
  });
});
