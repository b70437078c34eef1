import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import path from "node:path";
import { BIN, project } from "./project";
import { changes, createNamespace, liveObject, testKubeconfig, uniqueName } from "./stacks";

/** A program's text. Its body has `k`, and puts its outputs into `outputs`. */
export const programText = (name: string, body: string) =>
  `import * as k from "keelson";\nconst outputs: any = {};\n${body}\nk.run({ name: "${name}", outputs });\n`;

export const map = (name: string, value = '"1"', options = "{}") =>
  `new k.ConfigMap("${name}", { data: { value: ${value} } }, ${options});`;

export const read = (source: string, output: string) => `new k.StackReference("${source}").requireOutput("${output}")`;

/** The CRD of `Widget`, in the group `NS.example.com`, with these fields in its spec. */
export const widgetCrd = (properties: object, scope = "Namespaced") => {
  const schema = { openAPIV3Schema: { type: "object", properties: { spec: { type: "object", properties } } } };
  const versions = [{ name: "v1", served: true, storage: true, schema }];
  const spec = { group: "NS.example.com", scope, names: { kind: "Widget", plural: "widgets" }, versions };
  return `new k.CustomResourceDefinition("widgets.NS.example.com", { spec: ${JSON.stringify(spec)} });`;
};

export const widget = (spec: object) =>
  `new k.CustomResource("w", { apiVersion: "NS.example.com/v1", kind: "Widget", spec: ${JSON.stringify(spec)} });`;

/** What each stack of a `--json` document changes, as `name: op Kind/name`. */
export const allChanges = ({ stacks }: any): string[] =>
  stacks.flatMap((one) => changes(one).map((change) => `${one.name}: ${change}`));

export const allErrors = ({ stacks = [], errors }: any): string =>
  [...stacks.flatMap((one) => one.errors), ...errors].join("\n");

/**
 * A Git repository with a program for each body, under `stacks`. `NS`, in any file, stands for a namespace of its own,
 * which holds the state too.
 */
export async function repository(
  programs: Record<string, string>,
  files: Record<string, string> = {},
  { isOffline = false } = {},
) {
  const namespace = isOffline ? uniqueName("ns") : await createNamespace();
  const folder = project({ ".gitignore": "node_modules\n*.plan\n" }, isOffline ? {} : { KUBECONFIG: testKubeconfig() });
  const write = (name: string, text: string) => folder.write(name, text.replace(/\bNS\b/g, namespace));
  const settings = (more: string) =>
    write("keelson.yaml", `programs: ["stacks/*"]\nstateNamespace: NS\nnamespace: NS\n${more}`);
  const edit = (bodies: Record<string, string>) => {
    for (const [name, body] of Object.entries(bodies)) write(`stacks/${name}/stack.ts`, programText(name, body));
  };
  const git = (...args: string[]) =>
    execFileSync("git", ["-c", "user.name=T", "-c", "user.email=t@example.com", ...args], { cwd: folder.folder })
      .toString()
      .trim();
  const commit = () => (git("add", "-A"), git("commit", "-qm", "A change", "--allow-empty"), git("rev-parse", "HEAD"));
  const json = async (...args: string[]) => {
    const { out, err, code } = await folder.keelson(...args, "--json");
    if (!out) throw new Error(err);
    const document = JSON.parse(out);
    expect(code === 0).toBe(document.ok);
    return document;
  };
  settings(files["keelson.yaml"] ?? "");
  for (const [name, text] of Object.entries(files)) if (name !== "keelson.yaml") write(name, text);
  edit(programs);
  git("init", "-q");
  commit();
  return {
    ...folder,
    ...{ namespace, write, settings, edit, git, commit, json },
    remove: (name: string) => rmSync(path.join(folder.folder, name), { recursive: true }),
    launch: (...args: string[]) => folder.start(process.execPath, [BIN, ...args]),
    async succeeds(...args: string[]) {
      const document = await json(...args);
      expect(allErrors(document)).toBe("");
      return document;
    },
    async fails(...args: string[]) {
      const document = await json(...args);
      expect(document.ok).toBe(false);
      return allErrors(document).replaceAll(namespace, "NS");
    },
    get: (kind: string, name: string, place = namespace) => liveObject(kind, name, place),
    value: async (name: string, place = namespace) => (await liveObject("ConfigMap", name, place))?.data.value,
  };
}
