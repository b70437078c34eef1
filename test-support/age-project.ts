import { execFileSync } from "node:child_process";
import { readFileSync, symlinkSync } from "node:fs";
import path from "node:path";
import { scratchDirectory } from "./sandbox";
import { provideProgram } from "./programs";
import { BIN, project } from "./project";

/** The real age and sops, in a folder that can go on the PATH. */
async function installTools() {
  const folder = scratchDirectory();
  const age = await provideProgram("age");
  symlinkSync(age, path.join(folder, "age"));
  symlinkSync(`${age}-keygen`, path.join(folder, "age-keygen"));
  symlinkSync(await provideProgram("sops"), path.join(folder, "sops"));
  return folder;
}
let tools: Promise<string> | undefined;

/** A project, and people with age keys of their own who work on it. */
export async function team(files: Record<string, string | Buffer> = {}, env: Record<string, string> = {}) {
  const bin = await (tools ??= installTools());
  const folder = project(files, {
    PATH: `${bin}:${process.env.PATH}`,
    SOPS_AGE_KEY: "",
    SOPS_AGE_KEY_FILE: "",
    ...env,
  });
  const tool = (name: string, args: string[], input?: string, more = {}) =>
    execFileSync(path.join(bin, name), args, {
      input,
      cwd: folder.folder,
      env: { ...process.env, ...more },
      stdio: "pipe",
    }).toString();

  const person = (more: Record<string, string> = {}) => {
    const config = scratchDirectory();
    const own = { XDG_CONFIG_HOME: config, ...more };
    const piped = (input: string | Buffer, ...args: string[]) => {
      const { child, ended } = folder.start(process.execPath, [BIN, ...args], own);
      child.stdin.on("error", () => {}).end(input);
      return ended;
    };
    return {
      env: own,
      keyFile: path.join(config, "sops/age/keys.txt"),
      piped,
      keelson: (...args: string[]) => piped("", ...args),
      node: (...args: string[]) => folder.start(process.execPath, args, own).ended,
    };
  };
  const identity = /^AGE.*/m.exec(tool("age-keygen", []))![0];
  const recipient = tool("age-keygen", ["-y"], identity).trim();
  return {
    ...folder,
    tool,
    person,
    identity,
    recipient,
    /** Has the key that `sops` below encrypts to. */
    insider: person({ SOPS_AGE_KEY: identity }),
    outsider: person(),
    read: (name: string) => readFileSync(path.join(folder.folder, name), "utf8"),
    /** Writes a file that the real sops has encrypted, and gives its text. */
    sops(name: string, text: string, ...flags: string[]) {
      const encrypted = tool("sops", ["encrypt", "--age", recipient, "--filename-override", name, ...flags], text);
      folder.write(name, encrypted);
      return encrypted;
    },
  };
}

export async function succeeds(run: Promise<{ code: number | null; out: string; err: string }>) {
  const ended = await run;
  expect(ended.code === 0 || ended).toBe(true);
  return ended;
}

/** What a command that must fail says. */
export async function refused(run: Promise<{ code: number | null; out: string; err: string }>) {
  const ended = await run;
  expect(ended.code === 1 || ended).toBe(true);
  return ended.err;
}

export const json = async (run: Parameters<typeof succeeds>[0]) => JSON.parse((await succeeds(run)).out);

/** A program for plain Node, in which `k` is Keelson and `config` its config. */
export const program = (body: string, name = "shop") =>
  `const k = require("keelson"), config = new k.Config();\n${body}\nk.run({ name: "${name}", outputs: globalThis.outputs });`;
