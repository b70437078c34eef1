// The floor: the bare requests, 32 at a time. Usage: floor.cjs apply|dry-run|list objects.json
const { readFileSync } = require("node:fs");
const { clientOf, collectionOf } = require("./client.cjs");

const read = (file) => JSON.parse(readFileSync(file, "utf8"));
const [mode, file] = process.argv.slice(2);
const send = clientOf(read(process.env.KUBECONFIG));
const objects = read(file);
const query = `fieldManager=floor${mode === "dry-run" ? "&dryRun=All" : ""}`;
const apply = (object) =>
  send("PATCH", `${collectionOf(object)}/${object.metadata.name}?${query}`, object, "application/apply-patch+yaml");
const queue = (mode === "list" ? new Set(objects.map(collectionOf)) : objects).values();

async function work() {
  for (const item of queue) await (mode === "list" ? send("GET", item) : apply(item));
}
Promise.all(Array.from({ length: 32 }, work)).then(() => process.exit(0));
