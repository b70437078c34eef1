import { type ComponentResourceOptions, CronJob, type Input, Job } from "../index";
import type { WorkloadArgs } from "./args";
import { INSTANCE } from "./parts";
import { Workload } from "./workload";

/** The arguments of Task. */
export interface TaskArgs extends WorkloadArgs {
  /** How often a failed pod is tried again. @default 6, as in Kubernetes */
  retries?: Input<number>;
}

/** A Job, such as a migration. It runs again when it changes, and on the `up` after it has failed. */
export class Task extends Workload {
  readonly job: Job;

  constructor(name: string, args: TaskArgs, opts?: ComponentResourceOptions) {
    super("Task", name, args, opts, ".job");
    const spec = { backoffLimit: args.retries, template: this.template({ pod: { restartPolicy: "Never" } }) };
    // A Job's template is immutable, and this label alone is no reason to run a migration again.
    const ignoreChanges = [`spec.template.metadata.labels["${INSTANCE}"]`];
    this.job = this.parts.make("job", Job, { spec }, { ...this.podOptions, rerun: true, ignoreChanges });
    this.parts.finish();
  }
}

/** The arguments of ScheduledTask. */
export interface ScheduledTaskArgs extends TaskArgs {
  /** When the task runs, in cron's format. */
  schedule: Input<string>;
  timeZone?: Input<string>;
}

/** A CronJob. */
export class ScheduledTask extends Workload {
  readonly cronJob: CronJob;

  constructor(name: string, args: ScheduledTaskArgs, opts?: ComponentResourceOptions) {
    super("ScheduledTask", name, args, opts, ".cronjob");
    const { schedule, timeZone, retries: backoffLimit } = args;
    const jobTemplate = { spec: { backoffLimit, template: this.template({ pod: { restartPolicy: "Never" } }) } };
    this.cronJob = this.parts.make("cronJob", CronJob, { spec: { schedule, timeZone, jobTemplate } }, this.podOptions);
    this.parts.finish();
  }
}
