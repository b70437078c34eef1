export { limitedUser, testCluster, testKubeconfig, uniqueName } from "./cluster";
export { kubectl, programPath, useHelm } from "./programs";
export { startProxy, type ProxiedRequest, type Proxy, type Rule, type Verdict } from "./proxy";
export { editKubeconfig, scratchDirectory } from "./scratch";
