import { withBlanksDecoded } from "../../../src/roles/object/fields/blank-values";

const object = (kind: string, fields: object): any => ({ apiVersion: "v1", kind, metadata: { name: "a" }, ...fields });

test.each([
  ["Service", { spec: { ports: [{ port: 80, protocol: "", nodePort: 0 }] } }, { spec: { ports: [{ port: 80 }] } }],
  [
    "ConfigMap",
    { data: { nodePort: 0, protocol: "", blank: null } },
    { data: { nodePort: 0, protocol: "", blank: "" } },
  ],
])("a zero is left to the server only in a field, and not in a map: %s", (kind, declared, sent) => {
  expect(withBlanksDecoded(object(kind, declared))).toStrictEqual(object(kind, sent));
});
