// A database with its password and its backup. The applications read the outputs.
import { CustomResource, random, run } from "keelson";
import { StatefulService } from "keelson/patterns";

const password = new random.RandomPassword("db", { length: 24, special: false }).result;
const server = { image: "busybox:1.37", command: ["httpd", "-f", "-p", "5432"], port: 5432 };
const db = new StatefulService("db", { ...server, volumes: { "/data": "1Gi" }, env: { PASSWORD: password } });
new CustomResource("nightly", {
  apiVersion: "platform.example.com/v1",
  kind: "Backup",
  spec: { schedule: "0 3 * * *" },
});

run({ name: "data", outputs: { address: db.address, password } });
