export { ClusterMonitor } from "./cluster-monitor";
export { StackMonitor } from "./stack-monitor";
