import { StackReference, run } from "keelson";
import { Worker } from "keelson/patterns";
import { App } from "../../lib/app";

const data = new StackReference("data");
new App("shop", { DB: data.requireOutput("address"), PASSWORD: data.requireOutput("password") });
new Worker("indexer", { image: "busybox:1.37", command: ["sleep", "2147483647"] });

run({ name: "shop" });
