// The entry point of `dist/runner.js`, which a `Runner` starts.
import { cacheCompiledCode } from "./code-cache";

cacheCompiledCode();
void import("./serve").then(({ serve }) => serve());
