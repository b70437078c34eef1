export type { Answer, PlanView, RepositoryOverview, StackGraph } from "./api";
export { planPage } from "./assets";
export { openBrowser } from "./browser";
export { toPlanView } from "./plan-view";
export { type Site, serve } from "./server";
export type { RepositorySource } from "./sources";
