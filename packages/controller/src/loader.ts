// Unpacks the controller's bundle from the files beside this one. In a pod, ConfigMaps hold them all.
import { readFileSync, readdirSync } from "node:fs";
import path from "node:path";
import { compileFunction } from "node:vm";
import { brotliDecompressSync } from "node:zlib";

const parts = readdirSync(__dirname)
  .filter((name) => name.startsWith("code."))
  .sort();
const code = brotliDecompressSync(Buffer.concat(parts.map((name) => readFileSync(path.join(__dirname, name)))));
compileFunction(code.toString(), ["require", "__dirname"], { filename: "keelson-controller.js" })(require, __dirname);
