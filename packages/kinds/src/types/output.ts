export type * from "../generated/output";
