// What the other stacks of an environment stand on: their namespace, the kind Backup, and the domain.
import { CustomResourceDefinition, Namespace, getStack, run } from "keelson";

new Namespace("shop");

const spec = { type: "object", properties: { schedule: { type: "string" } } };
const schema = { openAPIV3Schema: { type: "object", properties: { spec } } };
new CustomResourceDefinition("backups.platform.example.com", {
  spec: {
    group: "platform.example.com",
    scope: "Namespaced",
    names: { kind: "Backup", plural: "backups" },
    versions: [{ name: "v1", served: true, storage: true, schema }],
  },
});

run({ name: "platform", outputs: { domain: `${getStack()}.example.com` } });
