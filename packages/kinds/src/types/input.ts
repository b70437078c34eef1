export type * from "../generated/input";
