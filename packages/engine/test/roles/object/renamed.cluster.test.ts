import { helm } from "keelson";
import { chartOf, settings, yamlOf } from "@test-support/helm";
import { changes, failure, ok, other, testStack, until } from "@test-support/objects";
import { api } from "@test-support/state";
import { HOOKED, startWebhook } from "./webhook";

test("a chart renames its Ingress, and admission allows each host once", async () => {
  const stack = await testStack();
  const path = `/apis/networking.k8s.io/v1/namespaces/${stack.namespace}/ingresses`;
  const hostOf = ({ spec }) => spec.rules[0].host;
  const webhook = await startWebhook(async (ingress) => {
    const { items } = await api("GET", path);
    const isTaken = items.some((one) => one.metadata.name !== ingress.metadata.name && hostOf(one) === hostOf(ingress));
    return { denial: isTaken ? "the host is taken" : undefined };
  });
  const ingress = (name: string, host: string) => ({
    apiVersion: "networking.k8s.io/v1",
    kind: "Ingress",
    metadata: { name, ...HOOKED },
    spec: { rules: [{ host }] },
  });
  const chart = chartOf({
    "templates/settings.yaml": settings,
    "templates/ingress.yaml": yamlOf(ingress("{{ .Values.name }}", "shop.example.com")),
  });
  const program =
    (name: string, options = {}) =>
    () =>
      void new helm.v4.Chart("demo", { chart, values: { name }, skipAwait: true }, options);
  await ok(stack.with(program("old")).up());
  await other(stack).create(webhook.configuration("Validating", stack.namespace, "ingresses"));
  await until(() =>
    api("POST", `${path}?dryRun=All`, ingress("probe", "shop.example.com")).then(
      () => false,
      () => true,
    ),
  );
  try {
    expect(await failure(stack.with(program("new")).up())).toContain("set deleteBeforeReplace on it or on its chart");
    expect(await stack.get("Ingress", "old")).toBeDefined();
    const renamed = await ok(stack.with(program("new", { deleteBeforeReplace: true })).up());
    expect(changes(renamed)).toEqual(["create Ingress/new", "delete Ingress/old"]);

    // The revision has no such option, so the other remedy is the one for a rollback.
    expect(await failure(stack.with().rollback(1))).toContain(`destroy --target Ingress/${stack.namespace}/new`);
    await ok(stack.with().destroy({ targets: [`Ingress/${stack.namespace}/new`] }));
    await ok(stack.with().rollback(1));
    expect(await stack.get("Ingress", "old")).toBeDefined();
  } finally {
    await other(stack).delete("ValidatingWebhookConfiguration", stack.namespace);
    webhook.close();
  }
});
