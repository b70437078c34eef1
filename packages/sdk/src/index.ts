/** @module keelson */
export { type RunArgs, run } from "../../cli/src/run";
export * from "../../core/src/public";
export * from "../../engine/src/public";
export * from "../../kinds/src/index";
export * from "../../runner/src/public";
export * from "../../sources/src/public";
export * from "../../values/src/index";
