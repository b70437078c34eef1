import { readFileSync } from "node:fs";
import { join } from "node:path";
import { startRepository } from "@test-support/chart-repository";
import { ROOT, project } from "@test-support/project";
import { testKubeconfig, testStack } from "@test-support/stacks";
import { chartOf, runHelm } from "@test-support/helm";

test.concurrent(
  "imported releases are adopted with nothing but ownership changed, and no secret in the program",
  async () => {
    const stack = await testStack();
    const chart = chartOf({
      "values.yaml": "drop: default\n",
      "templates/a.yaml":
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ .Release.Name }} }\ndata: {all: {{ toJson .Values | quote }}, image: 'shop:{{ .Values.build }}-{{ .Values.id }}' }\n",
      "templates/b.yaml":
        "apiVersion: v1\nkind: Secret\nmetadata: {name: {{ .Release.Name }} }\nstringData: {x: {{ .Values.opaque | quote }} }\n",
    });
    const values = {
      auth: { password: "hunter2" },
      opaque: "correct-horse",
      drop: null,
      text: '`${process.exit(3)}`\n"two"\n',
      list: [1.5, "no"],
    };
    const user = project({ "values.json": JSON.stringify(values) }, { KUBECONFIG: testKubeconfig() });
    await runHelm(stack, "install", "db", chart, "-f", join(user.folder, "values.json"));
    await runHelm(stack, "install", "web", chart, "--set=build=20261230,id=9007199254740993");

    expect((await user.keelson("import", "helm", "nope", "-n", stack.namespace)).err).toContain("It has: db, web.");
    const { out, err, code } = await user.keelson(
      "import",
      "helm",
      "--namespace",
      stack.namespace,
      "--source",
      `db=${chart}`,
    );
    expect([code, /hunter2|horse/.test(out + err)]).toEqual([0, false]);
    expect(err.match(/KEELSON_CONFIG_\w+/g)).toEqual([
      "KEELSON_CONFIG_DB_AUTH_PASSWORD",
      "KEELSON_CONFIG_DB_OPAQUE",
      "KEELSON_CONFIG_WEB_CHART",
    ]);
    user.write("stack.ts", out);
    const env = {
      KEELSON_CONFIG_DB_AUTH_PASSWORD: "hunter2",
      KEELSON_CONFIG_DB_OPAQUE: "correct-horse",
      KEELSON_CONFIG_WEB_CHART: chart,
    };
    const adoption = await user.start(process.execPath, [join(ROOT, "dist/bin.js"), "up", "--adopt", "--json"], env)
      .ended;
    const { errors, steps } = JSON.parse(adoption.out);
    expect(errors).toEqual([]);
    expect(steps.flatMap(({ changes = [] }) => changes).filter(({ path }) => !path.startsWith("metadata."))).toEqual(
      [],
    );
    expect(await runHelm(stack, "list", "--short")).toBe("");

    const back = await user.keelson("forget", "Chart/web", "--to-helm", "--name", stack.namespace);
    expect([back.code, await runHelm(stack, "list", "--short")]).toEqual([0, "web\n"]);
  },
);

test.concurrent("an imported chart is a class that deploys, and whose values the compiler checks", async () => {
  const repository = await startRepository();
  repository.publish(
    chartOf({
      "values.yaml":
        "# -- How many pods. */ not code\nreplicas: 1\nimage:\n  tag: v1 # The release.\nlabels: {team: a}\nmode: fast\n",
      "values.schema.json": JSON.stringify({
        properties: { mode: { type: "string", enum: ["fast", "safe"], description: "How." } },
      }),
      "templates/a.yaml":
        'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a, labels: {{ toJson .Values.labels }} }\ndata: {k: "{{ .Values.replicas }}{{ .Values.suffix }}"}\n',
    }),
    "1.0.0",
  );
  const user = project({
    "charts/mine.ts": "export {};",
    "stack.ts": `import { output, run } from "keelson";
      import { Demo } from "./charts/demo";
      new Demo("a", { values: { replicas: output(2), mode: "safe", suffix: "x", labels: { other: "b" }, image: { tag: null } } });
      export const wrong = () => [
        // @ts-expect-error
        new Demo("b", { values: { replicas: "two" } }),
        // @ts-expect-error
        new Demo("c", { values: { image: { tga: "v2" } } }),
        // @ts-expect-error
        new Demo("d", { values: { mode: "slow" } }),
      ];
      run({ name: "typed" });`,
  });
  const write = (out: string) => user.keelson("import", "chart", "demo", "--repo", repository.url, "--out", out);
  expect((await write("charts/mine.ts")).err).toContain("was not written by keelson import chart");
  expect((await write("charts")).out).toContain("Wrote the class Demo, for demo 1.0.0");
  expect(readFileSync(join(user.folder, "charts/demo.ts"), "utf8")).toMatch(
    /How many pods[^]*@default 1[^]*How\.[^]*The release\./,
  );
  const flags = [
    "--noEmit",
    "--strict",
    "--skipLibCheck",
    "--module",
    "node16",
    "--types",
    "node",
    "--typeRoots",
    join(ROOT, "node_modules/@types"),
  ];
  expect(await user.node(join(ROOT, "node_modules/typescript/bin/tsc"), ...flags, "stack.ts")).toMatchObject({
    code: 0,
    out: "",
  });
  expect((await user.keelson("render")).out).toContain("2x");
  repository.close();
});
