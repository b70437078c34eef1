export { agentFor } from "./agent";
export { get } from "./get";
export { type Environment, bareHost, isLoopback, proxyFor } from "./proxy";
export { systemRoots } from "./system-roots";
