import { readFileSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { brotliCompressSync } from "node:zlib";
import { type Options, build } from "tsup";

const source = path.join(__dirname, "../src");
const catalogue = path.join(__dirname, "../../schema/catalogue");

/** kubectl's client-side apply copies an object into an annotation, which holds 256 kB. */
const PART_BYTES = 150_000;

/** What is loaded on demand for a person's kubeconfig, and never in a pod. */
const NOT_IN_A_POD = /^(@kubernetes\/client-node|socks-proxy-agent)/;

const standalone: NonNullable<Options["esbuildPlugins"]>[number] = {
  name: "standalone",
  setup(bundler) {
    // A pod has no catalogue beside the code, so the two files that validation reads go into it.
    bundler.onLoad({ filter: /schema.src.catalogue.files\.ts$/ }, () => {
      const embedded = (name: string): string =>
        `let ${name}; export const ${name}File = () => (${name} ??= JSON.parse(${JSON.stringify(JSON.stringify(JSON.parse(readFileSync(path.join(catalogue, `${name}.json`), "utf8"))))}));`;
      return { contents: `${embedded("kinds")}${embedded("fields")} export let digestsFile, descriptionsFile;` };
    });
  },
};

/** Builds the controller as one compressed bundle, and its loader. Resolves to the files that went into it. */
export async function buildController(dist: string): Promise<string[]> {
  const outDir = path.join(dist, "controller");
  const at = (name: string): string => path.join(outDir, name);
  const shared: Options = {
    config: false,
    silent: true,
    format: "cjs",
    target: "node20",
    outDir,
    removeNodeProtocol: false,
  };
  await build({
    ...shared,
    entry: { code: path.join(source, "main.ts") },
    minify: true,

    metafile: true,
    external: [NOT_IN_A_POD],
    noExternal: ["hpagent"],
    esbuildPlugins: [standalone],
  });
  const { inputs } = JSON.parse(readFileSync(at("metafile-cjs.json"), "utf8")) as { inputs: object };
  const packed = brotliCompressSync(readFileSync(at("code.js")));
  for (const name of ["metafile-cjs.json", "code.js"]) rmSync(at(name));
  for (let part = 0; part * PART_BYTES < packed.length; part++)
    writeFileSync(at(`code.${part}.br`), packed.subarray(part * PART_BYTES, (part + 1) * PART_BYTES));
  await build({ ...shared, entry: { main: path.join(source, "loader.ts") } });
  return Object.keys(inputs);
}
