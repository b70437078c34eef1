import * as k from "keelson";
import { runProgram } from "@keelson/program";
import { type Dice, dice } from "@test-support/dice";
import { render } from "../../engine/src/operations/render";
import { forArgoCd } from "../src/offline/argocd";

async function wavesOf(program: () => unknown) {
  const { resources, errors } = await render({ name: "shop" }, (redactor) =>
    runProgram({ name: "shop", program, isOffline: true }, true, redactor),
  );
  expect(errors).toEqual([]);
  return new Map(
    forArgoCd(resources).objects.map(({ manifest: { kind, metadata } }) => [
      `${kind}/${metadata.name}`,
      Number(metadata.annotations["argocd.argoproj.io/sync-wave"]),
    ]),
  );
}

/** A part of a program. `needs` is the truth about its health, of which the program states only `dependsOn`. */
interface Part {
  type: "operator" | "instance" | "server" | "job";
  id: string;
  name: string;
  dependsOn: Part[];
  needs: Part[];
  declare(options: k.ResourceOptions): k.Resource;
}

function workloadSpec(name: string, needs: Part[], more = {}) {
  const secrets = needs
    .filter(({ type }) => type === "instance")
    .map((one) => ({ secretRef: { name: `made-for-${one.name}` } }));
  const env = needs
    .filter(({ type }) => type === "server")
    .map((one) => ({ name: one.name, value: `http://${one.name}:80` }));
  const spec = { containers: [{ name: "main", image: "x", env, envFrom: secrets }], ...more };
  return { template: { metadata: { labels: { app: name } }, spec } };
}

function deployment(name: string, needs: Part[], options: k.ResourceOptions, more = {}) {
  new k.Service(name, { spec: { selector: { app: name }, ports: [{ port: 80 }] } });
  return new k.Deployment(
    name,
    { spec: { selector: { matchLabels: { app: name } }, ...workloadSpec(name, needs, more) } },
    options,
  );
}

function makePart(name: string, earlier: Part[], { chance, pick }: Dice): Part {
  const some = (share: number, ...types: string[]) =>
    earlier.filter(({ type }) => types.includes(type) && chance(share));
  const operators = earlier.filter(({ type }) => type === "operator");
  const type = pick<Part["type"]>(["operator", "server", "job", operators.length > 0 ? "instance" : "operator"]);
  const needs = type === "instance" ? [pick(operators)] : some(0.3, "instance", "server");
  const [ownCrd, hasWebhook, hasIngress] = [chance(0.5), chance(0.5), chance(0.5)];
  const group = `${type === "instance" ? needs[0].name : name}.example.com`;
  const declare = (options: k.ResourceOptions) => {
    if (type === "job") return new k.Job(name, { spec: workloadSpec(name, needs) }, options);
    if (type === "instance")
      return new k.CustomResource(
        name,
        { apiVersion: `${group}/v1`, kind: "Thing", spec: { secretName: `made-for-${name}` } },
        options,
      );
    if (type === "server") {
      if (hasIngress) new k.Ingress(name, { spec: { defaultBackend: { service: { name, port: { number: 80 } } } } });
      return deployment(name, needs, options);
    }
    const versions = [{ name: "v1", served: true, storage: true }];
    if (ownCrd)
      new k.CustomResourceDefinition(`things.${group}`, {
        spec: { group, scope: "Namespaced", names: { kind: "Thing", plural: "things" }, versions },
      });
    const clientConfig = { service: { name, namespace: "default" } };
    if (hasWebhook)
      new k.ValidatingWebhookConfiguration(name, {
        webhooks: [{ name: group, clientConfig, sideEffects: "None", admissionReviewVersions: ["v1"] }],
      });
    new k.ServiceAccount(name);
    new k.ClusterRole(name, { rules: [{ apiGroups: [group], resources: ["*"], verbs: ["update"] }] });
    new k.ClusterRoleBinding(name, {
      roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name },
      subjects: [{ kind: "ServiceAccount", name, namespace: "default" }],
    });
    return deployment(name, needs, options, { serviceAccountName: name });
  };
  const kind = { operator: "Deployment", server: "Deployment", job: "Job", instance: "Thing" }[type];
  return {
    type,
    id: `${kind}/${name}`,
    name,
    needs,
    dependsOn: some(0.15, "operator", "instance", "server", "job"),
    declare,
  };
}

test.each(Array.from({ length: 60 }, (_, seed) => seed))(
  "under Argo CD, nothing waits for a later wave: seed %i",
  async (seed) => {
    const roll = dice(`waves ${seed}`);
    const parts: Part[] = [];
    for (let index = 0; index < 4 + (seed % 12); index++) parts.push(makePart(`p${index}`, parts, roll));
    const waves = await wavesOf(() => {
      const declared = new Map<Part, k.Resource>();
      while (declared.size < parts.length) {
        const part = roll.pick(
          parts.filter((one) => !declared.has(one) && one.dependsOn.every((need) => declared.has(need))),
        );
        declared.set(part, part.declare({ dependsOn: part.dependsOn.map((need) => declared.get(need)) }));
      }
    });

    // Argo CD applies a wave, and begins the next only once all of it is healthy.
    const healthy = new Set<Part>();
    const last = Math.max(...waves.values());
    for (let wave = 0; wave <= last; wave++) {
      const applied = (id: string) => (waves.get(id) ?? -1) <= wave;
      const current = parts.filter(({ id }) => waves.get(id) === wave);
      for (const { id, type, needs, dependsOn } of current) {
        const first = type === "instance" ? [...dependsOn, ...needs] : dependsOn;
        expect({ id, appliedBefore: first.filter((need) => !healthy.has(need)).map((need) => need.id) }).toEqual({
          id,
          appliedBefore: [],
        });
      }
      for (const part of current) {
        const own = ["ClusterRoleBinding", "ValidatingWebhookConfiguration"].map((kind) => `${kind}/${part.name}`);
        const missing = [
          ...part.needs.filter((need) => !healthy.has(need)).map(({ id }) => id),
          ...own.filter((id) => !applied(id)),
        ];
        expect({ id: part.id, missing }).toEqual({ id: part.id, missing: [] });
        healthy.add(part);
      }
    }
    // Nothing tells which controller gives an Ingress its address.
    expect([...waves].filter(([id, wave]) => id.startsWith("Ingress/") && wave < last)).toEqual([]);
  },
);

test("a custom resource whose operator can't be told comes last", async () => {
  const waves = await wavesOf(() => {
    const spec = {
      group: "example.com",
      scope: "Cluster",
      names: { kind: "Issuer", plural: "issuers" },
      versions: [{ name: "v1", served: true, storage: true }],
    };
    new k.CustomResourceDefinition("issuers.example.com", { spec });
    new k.CustomResource("ca", { apiVersion: "example.com/v1", kind: "Issuer" });
    deployment("operator", [], { dependsOn: new k.Job("keys", { spec: workloadSpec("keys", []) }) });
  });
  expect(waves.get("Issuer/ca")).toBe(waves.get("Deployment/operator"));
});
