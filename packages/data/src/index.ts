export * from "./api-groups";
/** @internal */
export * from "./conform";
export * from "./json";
export * from "./plain-data";
export * from "./text";
