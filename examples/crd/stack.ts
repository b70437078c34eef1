// A namespace, a new kind and an object of that kind, in one first run. Keelson finds the order.
//
//   npx keelson up examples/crd/stack.ts --sandbox
import { CustomResource, CustomResourceDefinition, Namespace, run } from "keelson";

interface BackupSpec {
  schedule: string;
  keep: number;
}

const spec = {
  type: "object",
  required: ["schedule"],
  properties: { schedule: { type: "string" }, keep: { type: "integer", minimum: 1 } },
};

new CustomResourceDefinition("backups.example.com", {
  spec: {
    group: "example.com",
    scope: "Namespaced",
    names: { kind: "Backup", plural: "backups" },
    versions: [
      {
        name: "v1",
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: "object", properties: { spec } } },
      },
    ],
  },
});

const nightly = new CustomResource<BackupSpec>("nightly", {
  apiVersion: "example.com/v1",
  kind: "Backup",
  metadata: { namespace: new Namespace("backups").metadata.name },
  spec: { schedule: "0 3 * * *", keep: 7 },
});

run({ name: "crd", outputs: { id: nightly.id, keep: nightly.spec.keep } });
