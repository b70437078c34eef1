import { hash } from "node:crypto";
import { readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { type SourceMapSegment, decode, encode } from "@jridgewell/sourcemap-codec";
import { build } from "tsup";
import { buildController } from "../../controller/scripts/build";
import { copySchemaData } from "../../schema/scripts/copy-data";
import { buildUi } from "../../ui/scripts/build";
import { writeDeclarations } from "./declarations";
import { writeNotices, writeSbom } from "./notices";
import { writeSubpaths } from "./subpaths";

const root = path.resolve(__dirname, "../../..");
const dist = process.env.KEELSON_DIST ?? path.join(root, "dist");

/** A real `import()` fails in users' jest tests, which run without the ES module loader. tsup has no option for this. */
function requireLazily(file: string): void {
  const code = readFileSync(file, "utf8");
  writeFileSync(file, code.replace(/\bimport\(('[^']+')\)/g, "Promise.resolve().then(() => require($1))"));
}

/**
 * Reduces a source map to each line's file and position. Columns, and the text of the sources, would double the size of
 * the package.
 */
function thinSourceMap(file: string): void {
  const { version, sources, mappings } = JSON.parse(readFileSync(file, "utf8")) as {
    version: number;
    sources: string[];
    mappings: string;
  };
  const lines = decode(mappings).map(([first]): SourceMapSegment[] =>
    first && first.length > 1 ? [[0, first[1]!, first[2]!, first[3]!]] : [],
  );
  writeFileSync(file, JSON.stringify({ version, sources, names: [], mappings: encode(lines) }));
}

/** The files that went into the last bundle. */
function takeInputs(): string[] {
  const metafile = path.join(dist, "metafile-cjs.json");
  const { inputs } = JSON.parse(readFileSync(metafile, "utf8")) as { inputs: object };
  rmSync(metafile);
  return Object.keys(inputs);
}

/** Bundles TypeScript on its own, since minifying makes it less than half the size. */
async function bundleCompiler(): Promise<string[]> {
  await build({
    ...{ config: false, silent: true, minify: true, metafile: true, format: "cjs", target: "node20", outDir: dist },
    entry: { compiler: "packages/program/src/compiler/index.ts" },
    // TypeScript loads this package only when it is being debugged.
    external: ["source-map-support"],
  });
  return takeInputs();
}

async function bundle(): Promise<void> {
  const compiler = await bundleCompiler();
  await build({
    config: false,
    entry: {
      index: "packages/sdk/src/index.ts",
      testing: "packages/sdk/src/testing.ts",
      policy: "packages/sdk/src/policy.ts",
      register: "packages/sdk/src/register.ts",
      patterns: "packages/sdk/src/patterns/index.ts",
      bin: "packages/sdk/src/bin.ts",
      runner: "packages/runner/src/runner-process.ts",
      pulumi: "packages/pulumi/src/index.ts",
      "age-decrypt": "packages/program/src/age/decrypt-process.ts",
      supervisor: "packages/sandbox/src/supervisor.ts",
      "types-input": "packages/kinds/src/types/input.ts",
      "types-output": "packages/kinds/src/types/output.ts",
    },
    outDir: dist,
    define: { COMPILER_DIGEST: JSON.stringify(hash("sha256", readFileSync(path.join(dist, "compiler.js")))) },
    // tsup leaves out what package.json lists under `dependencies`, and bundles the rest.
    // One CommonJS build serves ESM importers too, so a process never holds two copies of a class.
    format: "cjs",
    target: "node20",
    // Chunks keep what is imported lazily out of `require("keelson")`.
    splitting: true,
    metafile: true,
    sourcemap: true,
    silent: true,
    removeNodeProtocol: false,
    // This option has rollup turn the chunks into CommonJS. tsup's other way rewrites every `?.` into a slow helper
    // call.
    treeshake: true,
  });
  for (const name of readdirSync(dist)) {
    if (name.endsWith(".js") && name !== "compiler.js") requireLazily(path.join(dist, name));
    if (name.endsWith(".js.map")) thinSourceMap(path.join(dist, name));
  }
  const bundled = [...compiler, ...takeInputs(), ...(await buildUi(dist)), ...(await buildController(dist))];
  writeNotices(bundled, path.join(dist, "THIRD-PARTY-NOTICES.txt"));
  writeSbom(bundled, path.join(dist, "sbom.cdx.json"));
  copySchemaData(dist);
}

rmSync(dist, { recursive: true, force: true });
Promise.all([writeDeclarations(root, path.join(dist, "types")), bundle()])
  .then(() => writeSubpaths(dist))
  .catch((error: unknown) => {
    console.error(error);
    process.exit(1);
  });
