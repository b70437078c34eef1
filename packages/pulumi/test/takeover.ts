import type { project } from "@test-support/project";
import { kubectl } from "@test-support/stacks";
import { SHOP } from "./shop";

async function objectsIn(namespace: string, kinds: string): Promise<any[]> {
  return JSON.parse(await kubectl(["get", kinds, "-n", namespace, "-o", "json", "--show-managed-fields"])).items;
}

export const outputsIn = (state: any) =>
  state.deployment.resources.find(({ type }) => type === "pulumi:pulumi:Stack").outputs;

/** All that users would notice a change of. */
async function essentials(namespace: string) {
  const objects = await objectsIn(namespace, "secrets,configmaps,deployments,replicasets,pods");
  return objects
    .filter(({ type }) => !type?.startsWith("helm.sh/"))
    .map(({ kind, metadata, data, spec }) => ({ kind, name: metadata.name, uid: metadata.uid, data, spec }));
}

/** Moves the shop over from the export in `state.json`, and checks every promise of a takeover. */
export async function expectTakeover(shop: ReturnType<typeof project>, state: any): Promise<void> {
  const { where, bucket, dbPassword } = outputsIn(state);
  const password = JSON.parse(dbPassword.plaintext);
  const run = async (...args: string[]) => {
    const { out, err } = await shop.keelson(...args, "--stack", "prod", "--json");
    expect(out + err).not.toContain(password);
    return JSON.parse(out);
  };
  const before = await essentials(where);
  expect(before.filter(({ kind }) => kind === "Pod")).toHaveLength(3);

  // Without the export it would deploy a second shop beside the first.
  expect((await run("up", "--yes")).errors.join()).toMatch(/second copy of:\s+Namespace .*--from-pulumi FILE/s);
  expect((await run("preview", "--from-pulumi", "none")).errors).toEqual([]);
  const half = await run("up", "--yes", "--from-pulumi", "state.json", "--target", "Deployment/*");
  expect(half.errors.join()).toContain("taken over as a whole");

  const preview = await run("preview", "--from-pulumi", "state.json");
  expect(preview.errors).toEqual([]);
  expect(preview.steps.filter(({ op, archived }) => ["create", "replace", "delete"].includes(op) && !archived)).toEqual(
    [],
  );
  expect((await run("up", "--yes", "--from-pulumi", "state.json")).errors).toEqual([]);
  expect(await essentials(where)).toEqual(before);

  const again = await run("up", "--yes");
  expect(again.steps.filter(({ op }) => op !== "same")).toEqual([]);
  expect(again.outputs).toMatchObject({ where, bucket });
  expect((await shop.keelson("output", "dbPassword", "--show-secrets", "--stack", "prod")).out.trim()).toBe(password);

  // Keelson alone owns the fields now, so what leaves the program leaves the cluster.
  shop.write(
    "index.ts",
    SHOP["index.ts"].replace('{ team: "shop" }', '{ tier: "1" }').replace('{ a: "b" }', '{ c: "d" }'),
  );
  expect((await run("up", "--yes")).errors).toEqual([]);
  const named = async (kind: string, name: string) =>
    (await objectsIn(where, kind)).find(({ metadata }) => metadata.name === name);
  expect((await named("serviceaccounts", "default")).metadata.annotations).toEqual({ tier: "1" });
  expect((await named("configmaps", "plain")).data).toEqual({ c: "d" });

  expect((await run("destroy", "--yes")).errors.join()).toMatch(/Secret \S*db-\w+.*protected/s);
}
