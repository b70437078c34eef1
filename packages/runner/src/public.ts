// The part of the runner that users see.
export { Stack } from "./stack";
export type { DirectoryRunOptions, DirectoryStackOptions, StackOptions } from "./stack-options";
