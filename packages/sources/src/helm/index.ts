export * as v3 from "./v3";
export * as v4 from "./v4";
