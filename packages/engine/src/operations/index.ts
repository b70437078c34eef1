export { destroy, preview, rollback, up } from "./deploy";
export { diff } from "./diff";
export { forget } from "./forget";
export { awaitedOutput, deployedObjects, outputs, revisions } from "./inspect";
export { describePending, render } from "./render";
export { stacks } from "./stacks";
export { status } from "./status";
export { attach } from "./attach";
export { hold, resume, suspend, unhold } from "./holds";
