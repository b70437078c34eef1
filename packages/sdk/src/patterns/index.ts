/** @module keelson/patterns */
export { StatefulService, type StatefulServiceArgs } from "./stateful-service";
export { ScheduledTask, type ScheduledTaskArgs, Task, type TaskArgs } from "./tasks";
export { WebService, type WebServiceArgs } from "./web-service";
export { Worker, type WorkerArgs } from "./worker";
export type { Autoscaling, Overrides, ServerArgs, WorkloadArgs } from "./args";
