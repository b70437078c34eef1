import { spawnSync } from "node:child_process";
import { existsSync, lstatSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { KeelsonError, decodeText, isRecord } from "@keelson/core";
import type { Terminal } from "../terminal";
import { TSX, TS_NODE, type Toolchain, projectFiles } from "./init-files";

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
  const host = path.dirname(path.dirname(root));
  const { dependencies, devDependencies } =
    (path.basename(path.dirname(root)) === "node_modules" && readPackage(path.join(host, "package.json"))?.content) ||
    {};
  const source = dependencies?.keelson ?? devDependencies?.keelson ?? `file:${root}`;
  return source.startsWith("file:") ? `file:${path.resolve(host, source.slice("file:".length))}` : source;
}

/** Writes package.json, or adds to the one that is there what it lacks. Nothing in it is changed. */
function completePackage(folder: string, name: string, toolchain: Toolchain, terminal: Terminal): void {
  const file = path.join(folder, "package.json");
  const existing = readPackage(file);
  const { content, indent } = existing ?? { content: { name, private: true } as PackageJson, indent: "  " };
  const present = { ...content.dependencies, ...content.devDependencies };
  const tools = Object.entries(toolchain.tools).filter(([tool]) => !present[tool]);
  // `npm init` leaves a test script that only says that there is none.
  const tested = content.scripts?.test && !content.scripts.test.includes("no test specified");
  if (present.keelson && tools.length === 0 && tested) return terminal.out("  kept     package.json");

  if (!present.keelson) content.dependencies = { ...content.dependencies, keelson: ownSource() };
  if (tools.length > 0) content.devDependencies = { ...content.devDependencies, ...Object.fromEntries(tools) };
  if (!tested) content.scripts = { ...content.scripts, test: toolchain.testScript };
  writeFileSync(file, `${JSON.stringify(content, undefined, indent)}\n`);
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

export function init(folder: string, { install, json }: { install: boolean; json?: boolean }, given: Terminal): void {
  const terminal = json ? { ...given, out: given.err } : given;
  const name = projectName(folder);
  mkdirSync(folder, { recursive: true });
  const toolchain = readPackage(path.join(folder, "package.json"))?.content.type === "module" ? TSX : TS_NODE;
  completePackage(folder, name, toolchain, terminal);
  for (const [file, content] of Object.entries(projectFiles(name, toolchain))) {
    const taken = lstatSync(path.join(folder, file), { throwIfNoEntry: false });
    if (!taken) writeFileSync(path.join(folder, file), content, { flag: "wx" });
    terminal.out(`  ${taken ? "kept " : "wrote"}    ${file}`);
  }

  const options = { cwd: folder, stdio: [0, json ? 2 : 1, 2], shell: process.platform === "win32" };
  if (install && spawnSync("npm", ["install", "--no-fund", "--no-audit"], options).status !== 0) {
    throw new KeelsonError("The files are written, but npm install failed. Fix the cause, and run it again.");
  }
  const next = [
    ...(folder === "." ? [] : [`cd ${/^[\w./-]+$/.test(folder) ? folder : JSON.stringify(folder)}`]),
    ...(install ? [] : ["npm install"]),
    `npx ${toolchain.runner} stack.ts up --sandbox`,
    "npm test",
  ];
  if (json) given.out(JSON.stringify({ ok: true, folder: path.resolve(folder), next }, undefined, 2));
  else terminal.out(["", "Next:", ...next.map((step) => `  ${step}`)].join("\n"));
}
