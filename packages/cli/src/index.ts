export { type RunArgs, run } from "./run";
