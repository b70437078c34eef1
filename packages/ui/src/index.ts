export type { PlanStatus, PlanView } from "./api";
export { planPage } from "./assets";
export { openBrowser } from "./browser";
export { toPlanView } from "./plan-view";
export { type Site, serve } from "./server";
