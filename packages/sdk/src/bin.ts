#!/usr/bin/env node
import { cacheCompiledCode } from "../../runner/src/code-cache";

cacheCompiledCode();
void import("../../cli/src/main").then(({ main }) => main(process.argv.slice(2)));
