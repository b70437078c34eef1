// The entry point of the bundle that a pod runs. The arguments are those that its Deployment gives.
import { parseArgs } from "node:util";
import { errorMessage } from "@keelson/core";
import { run } from "./process";
import { DEFAULT_NAMESPACE } from "./scope";

const text = { type: "string" } as const;
const { values } = parseArgs({
  options: { namespace: text, shard: text, port: text, "watch-namespace": { ...text, multiple: true } },
});
const { namespace = DEFAULT_NAMESPACE, shard, port = 0, "watch-namespace": watchNamespaces } = values;
const stop = new AbortController();
for (const name of ["SIGTERM", "SIGINT"]) process.once(name, () => stop.abort());
run({ namespace, shard, watchNamespaces, port: Number(port), signal: stop.signal }).then(
  () => process.exit(0),
  (error: unknown) => (console.error(`error: ${errorMessage(error)}`), process.exit(1)),
);
