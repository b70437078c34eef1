import { project } from "@test-support/project";
import { asManager, kubectl, liveObject, testKubeconfig, until, useHelm } from "@test-support/objects";
import recorded from "./fixtures/shop.json";
import { PASSPHRASE, SHOP } from "./shop";
import { expectTakeover, outputsIn } from "./takeover";

// The fixture is what Pulumi 3.260 left of the shop: the export without its source positions, the stack's file, and the objects.

const shopWith = (state: unknown) =>
  project(
    {
      ...SHOP,
      // The tutorial's test deploys a shop/prod too.
      "keelson.yaml": "stateNamespace: default",
      "Pulumi.prod.yaml": recorded.stackFile,
      "state.json": typeof state === "string" ? state : JSON.stringify(state),
    },
    { ...PASSPHRASE, KUBECONFIG: testKubeconfig() },
  );

/** Puts the objects into the cluster with their field managers. Returns the export with their new UIDs. */
async function restore(): Promise<any> {
  let state = JSON.stringify(recorded.state);
  for (const object of recorded.objects as any[]) {
    const { uid, resourceVersion: _, ...metadata } = object.metadata;
    const pulumi = asManager("pulumi-kubernetes", metadata.namespace);
    // A controller makes the default account.
    const isMade = object.kind === "ServiceAccount";
    if (isMade) await until(() => liveObject(object.kind, metadata.name, metadata.namespace));
    await pulumi[isMade ? "replace" : "create"]({ ...object, metadata });
    // Only an update that changes nothing else takes managedFields as given.
    state = state.replaceAll(uid, (await pulumi.replace({ ...object, metadata })).metadata.uid);
  }
  await kubectl(["wait", "--for=condition=Available", "deployments", "--all", "-n", outputsIn(recorded.state).where]);
  return JSON.parse(state);
}

const edited = (edit: (deployment: any) => void) => {
  const state = structuredClone(recorded.state);
  edit(state.deployment);
  return state;
};

beforeAll(() => useHelm(4));

test.each([
  [
    "with pending operations",
    edited((all) => (all.pending_operations = [{ resource: all.resources.at(-1), type: "creating" }])),
    /pending operations/,
  ],
  ["with an unfinished deletion", edited((all) => (all.resources.at(-1).delete = true)), /pending operations/],
  [
    "of another stack",
    JSON.stringify(recorded.state).replaceAll("urn:pulumi:prod", "urn:pulumi:dev"),
    /export of shop\/dev/,
  ],
  ["that is cut off", JSON.stringify(recorded.state).slice(0, 5000), /not JSON/],
  ["of another cluster", recorded.state, /not in this cluster/],
])("an export %s is refused", async (_, state, message) => {
  const { code, out, err } = await shopWith(state).keelson(
    "up",
    "--yes",
    "--stack",
    "prod",
    "--from-pulumi",
    "state.json",
  );
  expect([code, out + err]).toEqual([1, expect.stringMatching(message)]);
});

test("what Pulumi has deployed moves over unchanged", async () => {
  const state = await restore();
  const bucket = {
    urn: "urn:pulumi:prod::shop::aws:s3/bucket:Bucket::files",
    type: "aws:s3/bucket:Bucket",
    custom: true,
  };
  state.deployment.resources.push(bucket);
  const preview = async (shop: ReturnType<typeof project>) => {
    const { out, err } = await shop.keelson("preview", "--stack", "prod", "--from-pulumi", "state.json");
    return out + err;
  };
  const shop = shopWith(state);
  expect(await preview(shop)).toMatch(/stay in Pulumi:\s.*Bucket files/s);

  const changed = shopWith(state);
  changed.write("index.ts", SHOP["index.ts"].replace("length: 20", "length: 21"));
  expect(await preview(changed)).toContain("another length, so it would get a new value");
  changed.write("index.ts", SHOP["index.ts"].replace('Password("db"', 'Password("renamed"'));
  expect(await preview(changed)).toContain("Give a renamed resource an alias");

  await expectTakeover(shop, state);
}, 300_000);
