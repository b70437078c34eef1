import { type Fields, UNKNOWN, getField, setField } from "@keelson/core";
import type { Node } from "../resolve/node";
import type { World } from "../resolve/world";

/** Takes a generated Secret's values from the live object, and makes those that it lacks. */
export async function keepGeneratedValues(node: Node, { report }: World): Promise<void> {
  if (node.body.role !== "object" || !node.body.generated) return;
  const live = await node.site?.read(node.identity!);
  const data: Fields = {};
  const fresh: string[] = [];
  for (const [key, make] of Object.entries(node.body.generated)) {
    let value = node.site ? getField(live?.data, key) : UNKNOWN;
    if (value === undefined) {
      fresh.push(make());
      value = Buffer.from(fresh.at(-1)!).toString("base64");
    }
    setField(data, key, value);
  }
  report.redactor.addSecretsOf({ value: { kind: "Secret", data }, secrets: [["data"]] });
  node.generated = { data, fresh };
}
