export { type Command, type Outcome, type Phase, type RepositoryListener, hasFailed, withCommand } from "./command";
export { environmentsOf, overview } from "./overview";
export { type Repository, findRepository, loneProgram, requireRepository } from "./programs";
export { type PromoteRequest, promote } from "./promote";
export { requestTransfer } from "./refactoring";
export { allSteps } from "./review";
export { type ManyStacksCommand, runOnAll } from "./run";
export type { ProgramStack } from "./stacks";
export type { Relations } from "./upstream";
