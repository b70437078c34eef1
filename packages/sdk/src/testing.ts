/** @module keelson/testing */
export { type Readiness, type ReadinessOptions, judgeReadiness } from "../../engine/src/judged";
export {
  type KindClass,
  type ObjectOf,
  type RenderOptions,
  type Rendered,
  type RenderedObject,
  render,
} from "../../engine/src/rendered";
export { startSandbox } from "../../sandbox/src/private";
export { type Sandbox, SandboxError, type SandboxOptions } from "../../sandbox/src/types";
