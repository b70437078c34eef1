export { ClusterMonitor } from "./cluster-monitor";
export { StackMonitor } from "./stack-monitor";
export { ChangeMonitor } from "./change-monitor";
export { GoneError } from "./monitor";
