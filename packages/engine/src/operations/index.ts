export { destroy, preview, rollback, up } from "./deploy";
export { forget } from "./forget";
export { outputs, revisions, stacks, status } from "./inspect";
export { render } from "./render";
