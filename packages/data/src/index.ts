export * from "./api-groups";
export * from "./plain-data";
export * from "./text";
