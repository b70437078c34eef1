import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { readCacheFile, writeCacheFile } from "@keelson/program";
import { project } from "@test-support/project";
import { scratchDirectory, testKubeconfig, uniqueName } from "@test-support/stacks";

test("large files of CRDs are parsed once, but not with a Secret in them, after a change, or under --verify", async () => {
  const group = `${uniqueName("cached")}.example.com`;
  const crd = (plural: string, word: string) => `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: ${plural}.${group} }
spec:
  group: ${group}
  scope: Namespaced
  names: { plural: ${plural}, kind: K${plural} }
  versions:
    - { name: v1, served: true, storage: true, schema: { openAPIV3Schema: { type: object, description: ${word} ${"x".repeat(20_000)} } } }
`;
  const cache = scratchDirectory();
  const folder = project(
    {
      "package.json": JSON.stringify({ name: uniqueName("cached") }),
      "a.yaml": crd("as", "original"),
      "b.yaml": `${crd("bs", "other")}---\n{ apiVersion: v1, kind: Secret, metadata: { name: s }, stringData: { a: b } }`,
      "stack.ts": 'import { yaml } from "keelson"; new yaml.ConfigGroup("crds", { files: ["*.yaml"] });',
    },
    { KUBECONFIG: testKubeconfig(), XDG_CACHE_HOME: cache },
  );
  const word = async (...flags: string[]) =>
    /"(original|tampered|edited) x/.exec((await folder.keelson("preview", "--json", ...flags)).out)?.[1];
  expect(await word()).toBe("original");
  const files = readdirSync(path.join(cache, "keelson/parsed")).map((name) => path.join(cache, "keelson/parsed", name));
  expect(files).toHaveLength(1);

  const tampered = Buffer.from(String(readCacheFile(files[0]!)).replace("original", "tampered"));
  const checksum = readFileSync(files[0]!).subarray(tampered.length);
  writeFileSync(files[0]!, Buffer.concat([tampered, checksum]));
  expect(await word()).toBe("original");
  writeCacheFile(files[0]!, tampered);
  expect(await Promise.all([word(), word("--verify")])).toEqual(["tampered", "original"]);
  writeFileSync(files[0]!, "[{");
  expect(await word()).toBe("original");
  folder.write("a.yaml", crd("as", "edited"));
  expect(await word()).toBe("edited");
});
