export { Absent, type AbsentArgs, type AbsentObjectArgs } from "./absent";
export * from "./custom-resource";
export * from "./generated/classes";
export { KindResource } from "./kind-resource";
export * from "./node-states";
export * as types from "./types";
