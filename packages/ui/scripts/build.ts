import { copyFileSync, readFileSync, rmSync } from "node:fs";
import path from "node:path";
import { type Options, build } from "tsup";

const web = path.join(__dirname, "../web");

/** Builds the browser's code, and the renderer of the plan's file. Resolves to the files that went into them. */
export async function buildUi(dist: string): Promise<string[]> {
  const outDir = path.join(dist, "ui");
  const bundle = async (entry: string, options: Options & { format: "iife" | "cjs" }): Promise<string[]> => {
    await build({
      ...{ config: false, silent: true, minify: true, metafile: true, outDir, ...options },
      entry: [path.join(web, entry)],
      tsconfig: path.join(web, "tsconfig.json"),
      outExtension: () => ({ js: ".js" }),
    });
    const metafile = path.join(outDir, `metafile-${options.format}.json`);
    const { inputs } = JSON.parse(readFileSync(metafile, "utf8")) as { inputs: object };
    rmSync(metafile);
    return Object.keys(inputs);
  };
  const inputs = await Promise.all([
    bundle("app.tsx", { format: "iife", platform: "browser", target: ["chrome123", "firefox120", "safari17.5"] }),
    bundle("plan-page.tsx", { format: "cjs", target: "node20" }),
  ]);
  for (const name of ["index.html", "icon.svg"]) copyFileSync(path.join(web, name), path.join(outDir, name));
  return inputs.flat();
}
