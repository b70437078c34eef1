import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { load } from "js-yaml";
import {
  createNamespace,
  liveObject,
  scratchDirectory,
  testKubeconfig,
  uniqueName,
  until,
} from "@test-support/objects";
import { provideProgram } from "@test-support/programs";
import { api } from "@test-support/state";
import { BIN, ROOT } from "@test-support/project";
import { json, succeeds, team } from "@test-support/age-project";

const [settings, workflow] = [
  ...readFileSync(path.join(ROOT, "docs/ci.md"), "utf8").matchAll(/```yaml\n([^]*?)```/g),
].map(([, text]) => text!);
const { jobs } = load(workflow!) as any;

/** A repository with the page's settings, and a runner of its jobs. Both contexts lead to the test cluster. */
async function pipeline(body: string) {
  const [name, state, temporary] = [uniqueName("shop"), await createNamespace(), scratchDirectory()];
  const repository = await team({
    ".gitignore": "node_modules\n",
    "keelson.yaml": settings!.replaceAll("shop", name).replace("deployments", state),
    "stack.ts": `import * as k from "keelson";
      new k.Namespace(k.getStack() === "prod" ? "${name}" : "${name}-" + k.getStack());
      ${body}
      k.run({ name: "${name}" });`,
  });
  const { folder, write, start, insider, identity } = repository;
  mkdirSync(path.join(folder, "node_modules/.bin"));
  symlinkSync(BIN, path.join(folder, "node_modules/.bin/keelson"));
  write("node_modules/.bin/gh", `#!/bin/sh\ncp "$5" "$RUNNER_TEMP/comment-$3"\n`);
  chmodSync(path.join(folder, "node_modules/.bin/gh"), 0o755);
  await succeeds(insider.keelson("config", "keygen", "--shared"));
  await succeeds(insider.piped("hunter2hunter2", "config", "set", "password", "--secret", "--shared"));
  execFileSync(
    "sh",
    ["-c", "git init -q && git add . && git -c user.name=T -c user.email=t@example.com commit -qm 'Open the shop'"],
    { cwd: folder },
  );

  const kubeconfig = load(readFileSync(testKubeconfig(), "utf8")) as any;
  kubeconfig.contexts = ["dev", "prod"].map((context) => ({ ...kubeconfig.contexts[0], name: context }));
  const secrets = {
    "secrets.KUBECONFIG": JSON.stringify(kubeconfig),
    "secrets.AGE_KEY": identity,
    "github.event.pull_request.title": "-x $(exit 1)",
  };
  const runner = {
    KUBECONFIG: `${temporary}/kubeconfig`,
    RUNNER_TEMP: temporary,
    GITHUB_STEP_SUMMARY: `${temporary}/summary`,
    XDG_CONFIG_HOME: temporary,
    PATH: `${folder}/node_modules/.bin:${process.env.PATH}`,
    npm_config_offline: "true",
    npm_config_update_notifier: "false",
  };
  const steps = (job: string, number = "") =>
    jobs[job].steps
      .filter(({ run }) => run && !run.startsWith("npm ci"))
      .map(({ run, env }) => {
        const given = Object.entries<string>({ ...jobs[job].env, ...env }).map(([key, text]) => [
          key,
          secrets[text.slice(4, -3)] ?? "",
        ]);
        return () =>
          start("bash", ["-e", "-c", `${run}\n`], { ...runner, NUMBER: number, ...Object.fromEntries(given) });
      });
  const run = async (job: string, number?: string) => {
    for (const step of steps(job, number)) await succeeds(step().ended);
  };
  const keelson = (...args: string[]) => start(process.execPath, [BIN, ...args], runner).ended;
  return { ...repository, name, state, temporary, steps, run, keelson };
}

test.concurrent("actionlint accepts the workflow", async () => {
  expect(execFileSync(await provideProgram("actionlint"), ["-"], { input: workflow }).toString()).toBe("");
});

test.concurrent(
  "its jobs take a change from a pull request to production, and clean up",
  async () => {
    const { run, name, temporary, keelson } = await pipeline(
      `new k.Secret("db", { stringData: { password: new k.Config().requireSecret("password") } });`,
    );
    const deployed = async (namespace: string) =>
      atob((await liveObject("Secret", "db", namespace))?.data.password ?? "");
    await run("pull-request", "12");
    expect(readFileSync(`${temporary}/comment-12`, "utf8")).toContain(
      `\`${name}/prod\` on \`prod\`\n\n**2 to create**`,
    );
    expect(await deployed(`${name}-pr-12`)).toBe("hunter2hunter2");
    await run("plan");
    await run("production");
    expect((await json(keelson("revisions", "--stack", "prod", "--json"))).revisions).toMatchObject([
      { message: "Open the shop", dirty: false },
    ]);

    await succeeds(keelson("up", "--stack", "pr-13", "--ttl", "0.001s", "-c", "password=x"));
    await run("clean-up");
    expect(await Promise.all(["", "-pr-12", "-pr-13"].map((end) => deployed(name + end)))).toEqual([
      "hunter2hunter2",
      "hunter2hunter2",
      "",
    ]);
    await run("closed", "12");
    expect(await liveObject("Namespace", `${name}-pr-12`)).toBeUndefined();
  },
  240_000,
);

test.concurrent("its deploying step saves and unlocks when a runner cancels it", async () => {
  const { steps, name, state } = await pipeline(`new k.ConfigMap("a", {}, { waitUntil: () => false });`);
  const job = steps("pull-request", "1");
  await succeeds(job[0]().ended);
  const { child, ended } = job.at(-1)();
  await until(() => liveObject("ConfigMap", "a", `${name}-pr-1`));
  for (const [signal, grace] of [
    ["SIGINT", 7_500],
    ["SIGTERM", 2_500],
    ["SIGKILL", 0],
  ] as const) {
    child.kill(signal);
    await Promise.race([ended, sleep(grace, undefined, { ref: false })]);
  }
  expect(await ended).toMatchObject({ code: 1, err: expect.stringContaining("Interrupted") });
  expect((await api("GET", `/apis/coordination.k8s.io/v1/namespaces/${state}/leases`)).items).toEqual([]);
});
