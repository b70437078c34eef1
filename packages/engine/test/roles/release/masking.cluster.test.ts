import { createHash } from "node:crypto";
import { helm, secret, yaml } from "keelson";
import { failure, ok, testStack } from "@test-support/stacks";
import { chartOf, hook, release } from "@test-support/helm";

const PASSWORD = "tok_9f8e7d6c5b4a";
const HASH = createHash("sha256").update(PASSWORD).digest("hex");
const configMap = (data: string, name = "settings") =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: "${name}"}\ndata: {plain: readable-text, ${data} }\n`;
const everything = (stack, result): string => JSON.stringify([result, stack.events]);

test.concurrent.each([
  ["takes any value", "", true],
  ["refuses the decoys", '{{ if and .Values.pw (not (hasPrefix "tok_" .Values.pw)) }}{{ fail "no" }}{{ end }}', true],
  ["takes only the real value", '{{ if not (hasPrefix "tok_" .Values.pw) }}{{ fail "no" }}{{ end }}', false],
])("what derives from a secret is masked in a chart that %s", async (_title, check, isRestShown) => {
  const stack = await testStack();
  const hashed = "{{ .Values.pw | toString | sha256sum }}";
  const chart = chartOf({
    "templates/settings.yaml": `${check}\n${configMap(`hash: "${hashed}"`)}`,
    "templates/hooks.yaml": hook("ConfigMap", "hook", "pre-install,pre-delete").replace(
      '"kind"',
      `"data": {"hash": "${hashed}"}, "kind"`,
    ),
    "templates/NOTES.txt": `Log in with ${hashed}`,
  });
  const shown = everything(stack, await ok(stack.with(release(chart, { pw: secret(PASSWORD) })).up()));
  expect((await stack.get("ConfigMap", "settings")).data.hash).toBe(HASH);
  expect([shown.includes(HASH), shown.includes("readable-text")]).toEqual([false, isRestShown]);
});

test.concurrent("what derives from a Secret that a chart looks up is masked", async () => {
  const stack = await testStack();
  await stack.kubectl(["create", "secret", "generic", "login", `--from-literal=pw=${PASSWORD}`]);
  const found = '(lookup "v1" "Secret" .Release.Namespace "login").data.pw | b64dec';
  const chart = chartOf({
    "templates/settings.yaml": `{{ if .Values.fail }}{{ fail (${found} | sha256sum) }}{{ end }}
${configMap(`copy: {{ ${found} }}, hash: "{{ ${found} | sha256sum }}"`)}`,
  });
  const shown = everything(stack, await ok(stack.with(release(chart)).up()));
  expect(shown).toContain("readable-text");
  expect(shown + (await failure(stack.with(release(chart, { fail: true })).up()))).not.toMatch(
    new RegExp(`${HASH}|${PASSWORD}`),
  );
});

test.concurrent("an error that only the real secret causes doesn't quote what derives from it", async () => {
  const stack = await testStack();
  const failing = chartOf({
    "templates/a.yaml":
      '{{ if hasPrefix "tok_" .Values.pw }}{{ fail (print "revoked: " (sha256sum .Values.pw)) }}{{ end }}',
  });
  const values = { pw: secret(PASSWORD) };
  expect(await failure(stack.with(release(failing, values)).preview())).toMatch(
    /templates\/a.yaml.*revoked: \[secret\]/,
  );

  const chart = chartOf({ "templates/a.yaml": configMap('hash: "{{ sha256sum .Values.pw }}"') });
  const postRenderer = { command: "sh", args: ["-c", "cat >&2; exit 1"] };
  const errors = await failure(
    stack.with(() => void new helm.v4.Chart("demo", { chart, values, postRenderer })).preview(),
  );
  expect([errors.includes("readable-text"), errors.includes(HASH)]).toEqual([true, false]);
});

test.concurrent("the part of a name that derives from a secret is masked", async () => {
  const stack = await testStack();
  const chart = chartOf({ "templates/a.yaml": configMap("", "chart-{{ sha256sum .Values.pw | trunc 10 }}") });
  const program = () => {
    release(chart, { pw: secret(PASSWORD) })();
    const text = configMap("", "jinja-{{ pw[4:] | reverse }}");
    new yaml.ConfigGroup("text", { yaml: text, template: "jinja", templateContext: { pw: secret(PASSWORD) } });
  };
  const result = await ok(stack.with(program).up());
  expect(result.steps.map(({ name }) => name).sort()).toEqual(["chart-[secret]", "jinja-[secret]"]);
  expect(everything(stack, result)).not.toMatch(new RegExp(`${HASH.slice(0, 10)}|a4b5c6d7e8f9`));
  expect(await stack.get("ConfigMap", `chart-${HASH.slice(0, 10)}`)).toBeDefined();
});
