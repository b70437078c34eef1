export { readBundle } from "./bundle";
export { type Installation, STACK_NAME, controllerManifests } from "./manifests";
export { DEFAULT_NAMESPACE } from "./scope";

/** The controller itself. It is loaded on demand. */
export const loadController = (): Promise<typeof import("./process")> => import("./process");
