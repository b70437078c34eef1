/** @module keelson/policy */
export * from "../../policy/src/of-type";
export { PolicyPack, Secret, UnknownValueError, unknownCheckingProxy } from "../../policy/src/pack";
export type * from "../../policy/src/types";
