import { spawnSync } from "node:child_process";
import { existsSync, lstatSync, mkdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { KeelsonError, decodeText, isRecord, replaceFiles } from "@keelson/core";
import { type Agent, detect, getUserAgent } from "package-manager-detector";
import type { Terminal } from "../terminal";
import { TSX, TS_NODE, type Toolchain, sampleFiles, toolFiles } from "./init-files";

interface PackageJson {
  type?: string;
  scripts?: Record<string, string>;
  dependencies?: Record<string, string>;
  devDependencies?: Record<string, string>;
}

function readPackage(file: string): { content: PackageJson; indent: string } | undefined {
  if (!existsSync(file)) return undefined;
  const text = decodeText(readFileSync(file));
  try {
    const content: unknown = JSON.parse(text);
    if (isRecord(content)) return { content, indent: /^[ \t]+/m.exec(text)?.[0] ?? "  " };
  } catch {
    // Reported below, like JSON that is no object.
  }
  throw new KeelsonError(`${file} is not a JSON object. Fix it, and run init again.`);
}

/** Where the running copy was installed from, so that the new project gets the same one. */
function ownSource(): string {
  const root = path.dirname(__dirname);
  // pnpm keeps a package in a second node_modules, inside the project's.
  const [host = root, inside] = root.split(`${path.sep}node_modules${path.sep}`);
  const { dependencies, devDependencies } = (inside && readPackage(path.join(host, "package.json"))?.content) || {};
  const source = dependencies?.keelson ?? devDependencies?.keelson ?? `file:${root}`;
  return source.startsWith("file:") ? `file:${path.resolve(host, source.slice("file:".length))}` : source;
}

/** Writes package.json, or adds to the one that is there what it lacks. Nothing in it is changed. */
function completePackage(
  folder: string,
  name: string,
  toolchain: Toolchain,
  hasTest: boolean,
  terminal: Terminal,
): void {
  const file = path.join(folder, "package.json");
  const existing = readPackage(file);
  const { content, indent } = existing ?? { content: { name, private: true } as PackageJson, indent: "  " };
  const present = { ...content.dependencies, ...content.devDependencies };
  const tools = Object.entries(toolchain.tools).filter(([tool]) => !present[tool]);
  // `npm init` leaves a test script that only says that there is none.
  const tested = !hasTest || (content.scripts?.test && !content.scripts.test.includes("no test specified"));
  if (present.keelson && tools.length === 0 && tested) return terminal.out("  kept     package.json");

  if (!present.keelson) content.dependencies = { ...content.dependencies, keelson: ownSource() };
  if (tools.length > 0) content.devDependencies = { ...content.devDependencies, ...Object.fromEntries(tools) };
  if (!tested) content.scripts = { ...content.scripts, test: toolchain.testScript };
  replaceFiles([{ path: file, text: `${JSON.stringify(content, undefined, indent)}\n` }]);
  terminal.out(existing ? "  added to package.json" : "  wrote    package.json");
  if (toolchain === TS_NODE && present.typescript && !/^[~^]?5\./.test(present.typescript)) {
    terminal.err(
      `note: package.json asks for TypeScript ${present.typescript}, and ts-node doesn't run on 7. Install typescript@5.9, or use \`npx keelson up\`.`,
    );
  }
}

/** The folder's name, as one that a namespace of the user's own may have. */
function projectName(folder: string): string {
  const name = path
    .basename(path.resolve(folder))
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .slice(0, 50)
    .replace(/^-|-$/g, "");
  return !name || name === "default" || name.startsWith("kube-") ? "my-app" : name;
}

/** In CI, pnpm and Yarn would refuse to add the new dependencies to the lock file. */
const INSTALL_FLAGS: Partial<Record<Agent, string[]>> = {
  npm: ["--no-fund", "--no-audit"],
  pnpm: ["--no-frozen-lockfile"],
  "yarn@berry": ["--no-immutable"],
};

/** The package manager of the project or of the workspace around it, or else the one that has started this command. */
async function packageManager(folder: string): Promise<Agent> {
  const stopDir = (above: string): boolean => existsSync(path.join(above, ".git"));
  return (await detect({ cwd: folder, stopDir }))?.agent ?? getUserAgent() ?? "npm";
}

export async function init(
  folder: string,
  { install, json }: { install: boolean; json?: boolean },
  given: Terminal,
): Promise<void> {
  const terminal = json ? { ...given, out: given.err } : given;
  const name = projectName(folder);
  const isTaken = (file: string): boolean =>
    lstatSync(path.join(folder, file), { throwIfNoEntry: false }) !== undefined;
  mkdirSync(folder, { recursive: true });
  const toolchain = readPackage(path.join(folder, "package.json"))?.content.type === "module" ? TSX : TS_NODE;
  // A project that has a program gets no sample, which nothing would deploy, and no settings, which would bind that program.
  const hasProgram = isTaken("stack.ts");
  const module = ["app", "resources", "stack-resources"].find((one) => !isTaken(`${one}.ts`) && !isTaken(one));
  if (!hasProgram && !module)
    throw new KeelsonError(`${folder} has no free name for the sample. Run init in a new folder.`);
  completePackage(folder, name, toolchain, !hasProgram, terminal);
  const files = Object.entries({
    ...toolFiles(toolchain),
    ...(hasProgram ? { "stack.ts": "" } : sampleFiles(name, module!, toolchain)),
  });
  const kept = files.map(([file]) => file).filter(isTaken);
  replaceFiles(files.flatMap(([file, text]) => (kept.includes(file) ? [] : { path: path.join(folder, file), text })));
  for (const [file] of files) terminal.out(`  ${kept.includes(file) ? "kept " : "wrote"}    ${file}`);

  const agent = await packageManager(folder);
  const manager = agent.replace(/@.*/, "");
  const options = { cwd: folder, stdio: [0, json ? 2 : 1, 2], shell: process.platform === "win32" };
  const installed = install ? spawnSync(manager, ["install", ...(INSTALL_FLAGS[agent] ?? [])], options) : undefined;
  if (installed && installed.status !== 0)
    throw new KeelsonError(
      `The files are written, but ${installed.error ? `${manager}, which this project uses, can't be started` : `${manager} install failed`}. Fix the cause, and run ${manager} install.`,
    );
  const next = [
    ...(folder === "." ? [] : [`cd ${/^[\w./-]+$/.test(folder) ? folder : JSON.stringify(folder)}`]),
    ...(install ? [] : [`${manager} install`]),
    `${{ npm: "npx", pnpm: "pnpm exec" }[manager] ?? `${manager} run`} ${toolchain.runner} stack.ts ${hasProgram ? "preview" : "up"} --sandbox`,
    ...(hasProgram ? [] : [manager === "bun" ? "bun run test" : `${manager} test`]),
  ];
  if (json) given.out(JSON.stringify({ ok: true, folder: path.resolve(folder), next }, undefined, 2));
  else terminal.out(["", "Next:", ...next.map((step) => `  ${step}`)].join("\n"));
}
