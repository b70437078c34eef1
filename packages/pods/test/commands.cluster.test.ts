import { project } from "@test-support/project";
import { createNamespace, testKubeconfig } from "@test-support/stacks";

const refused = (text: string) => expect.stringContaining(text);

test.concurrent(
  "logs, exec and port-forward need no secret, --name names a program, and destroy minds --namespace",
  async () => {
    const namespace = await createNamespace();
    const where = [
      "--kubeconfig",
      testKubeconfig(),
      "-n",
      namespace,
      "--state-namespace",
      namespace,
      "--name",
      "pinned",
    ];
    const { keelson } = project({
      "stack.ts": `import { Config, Secret } from "keelson"; new Secret("db", { stringData: { a: new Config().requireSecret("password") } });`,
    });
    const up = await keelson("up", ...where, "-c", "password=swordfish", "--json");
    expect([JSON.parse(up.out).name, up.code, up.err]).toEqual(["pinned", 0, expect.not.stringContaining("no effect")]);
    for (const [command, ...rest] of [
      ["logs", "web"],
      ["port-forward", "web"],
      ["exec", "web", "--", "sh"],
    ]) {
      const { err } = await keelson(command!, "stack.ts", ...where, ...rest);
      expect(err).toMatch(/^error: (?!.*password).*\bweb\b/m);
    }
    for (const command of ["destroy --yes", "output", "revisions", "diff", "status", "rollback", "forget db", "logs"]) {
      const { code, err } = await keelson(...command.split(" "), ...where, "-n", "other");
      expect([command, code, err]).toEqual([command, 1, refused("not to other")]);
    }
    expect((await keelson("destroy", "--yes", ...where)).code).toBe(0);
  },
);
