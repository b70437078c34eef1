export * from "./api-groups";
/** @internal */
export * from "./conform";
/** @internal */
export * from "./files";
export * from "./json";
export * from "./plain-data";
export * from "./text";
