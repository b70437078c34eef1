import { run } from "keelson";
import { App } from "../../lib/app";

new App("search");

run({ name: "search" });
