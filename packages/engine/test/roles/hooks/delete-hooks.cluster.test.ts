import { join } from "node:path";
import { helm } from "keelson";
import { changes, failure, ok, scratchDirectory, testStack } from "@test-support/stacks";
import { hook, release, withHooks } from "@test-support/helm";

const lasting = (text: string) => text.replace('"helm.sh/hook":', '"helm.sh/resource-policy": "keep", "helm.sh/hook":');
const chart = withHooks(
  lasting(hook("ConfigMap", "farewell", "pre-delete")).replace(
    '"kind"',
    '"data": {"text": "{{ .Values.text }}", "id": "{{ randAlpha 8 }}"}, "kind"',
  ),
  hook("Secret", "login", "pre-delete"),
);

test.concurrent("a change to a delete hook alone is in the plan, the saved plan and the revision", async () => {
  const stack = await testStack();
  const saying = (text: string) => stack.with(release(chart, { text, token: `token-for-${text}` }));
  const plan = join(scratchDirectory(), "plan.json");
  await ok(saying("one").preview({ savePlan: plan }));
  expect(await failure(saying("other").up({ plan }))).toContain("pre-delete-hooks has changed in the program");
  await ok(saying("one").up({ plan }));

  expect(await failure(saying("two").preview({ expectNoChanges: true }))).toContain("Changes were found");
  const second = await ok(saying("two").up());
  expect(second.steps.flatMap((step) => step.changes ?? []).map(({ before, after }) => [before, after])).toEqual([
    ["one", "two"],
    ["[secret]", "[secret]"],
  ]);
  expect(JSON.stringify(second)).not.toMatch(new RegExp(`token-for|${btoa("token-for")}`));
  expect((await ok(stack.with().revisions())).revisions).toHaveLength(2);
  expect(changes(await ok(stack.with().rollback()))).toEqual(["update OnDelete/demo:pre-delete-hooks"]);
  await ok(stack.with().destroy());
  expect((await stack.get("ConfigMap", "farewell")).data.text).toBe("one");
});

test.concurrent("a delete hook that is dropped as its chart is renamed is shown, and doesn't run", async () => {
  const stack = await testStack();
  await ok(stack.with(release(chart)).up());
  const renamed = () => void new helm.v4.Chart("renamed", { chart, name: "demo", includeHooks: false });
  const { steps } = await ok(stack.with(renamed).up());
  expect(steps.filter(({ op }) => op !== "same")).toMatchObject([{ op: "delete", kind: "OnDelete", retained: true }]);
  expect(await stack.get("ConfigMap", "farewell")).toBeUndefined();
});
