#!/usr/bin/env node
import { cacheCompiledCode } from "../../cli/src/launch/code-cache";

cacheCompiledCode();
void Promise.all([import("../../cli/src/main"), import("./index")]).then(([{ main }, sdk]) =>
  main(process.argv.slice(2), { sdk }),
);
