export * from "./api-groups";
/** @internal */
export * from "./conform";
export * from "./plain-data";
export * from "./text";
