import { testKubeconfig, testStack } from "./stacks";
import { BIN, project } from "./project";

export * from "./objects";
export { api, proxy, stateful } from "./state";

/** A project whose programs deploy to a namespace of their own. In them, `k` is Keelson and `NAME` the stack's name. */
export async function deployable(files: Record<string, string> = {}) {
  const stack = await testStack();
  const { name, namespace } = stack;
  const pins = `namespace: ${namespace}\nstateNamespace: ${namespace}\n`;
  const folder = project({ "keelson.default.yaml": pins, ...files }, { KUBECONFIG: testKubeconfig() });
  const prelude = `const k = require("keelson"), NAME = "${name}", sleep = require("node:timers/promises").setTimeout;`;
  const starter =
    (...first: string[]) =>
    (body: string, args: string[], env: Record<string, string> = {}) => {
      folder.write("stack.js", `${prelude}\n${body}`);
      return folder.start(process.execPath, [...first, "stack.js", ...args], env).ended;
    };
  return {
    ...stack,
    ...folder,
    pins,
    /** Runs a program as the main script. */
    script: starter(),
    /** Runs it through the executable. */
    executable: starter(BIN),
    async configMaps() {
      const names = await stack.kubectl(["get", "configmaps", "--selector=keelson/stack", "--output=name"]);
      return names.match(/(?<=\/).*/g) ?? [];
    },
  };
}
