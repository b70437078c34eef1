export { limitedUser, testCluster, testKubeconfig, uniqueName } from "./cluster";
export { kubectl, programPath } from "./programs";
export { startProxy, type ProxiedRequest, type Proxy, type Rule, type Verdict } from "./proxy";
export { editKubeconfig, scratchDirectory } from "./scratch";
