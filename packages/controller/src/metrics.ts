import { Counter, Gauge, Registry } from "prom-client";
import type { Owner } from "../../engine/src/controlling";
import type { StackLoop } from "./stack-loop";
import type { Watches } from "./watches";

const STACK = ["state_namespace", "name", "stack"];

const RESULTS = ["repaired", "failed"] as const;

const labelsOf = ({ stateNamespace, name, stack }: Owner): Record<string, string> => ({
  state_namespace: stateNamespace,
  name,
  stack,
});

type Sample = [value: number | undefined, labels?: Record<string, string>];

/** The gauges that each stack has. */
const STACK_GAUGES: Record<string, { help: string; labels?: string[]; samples(stack: StackLoop): Sample[] }> = {
  keelson_stack_healthy: {
    help: "1 if no object of the stack is waiting, failed or missing.",
    samples: ({ seen }) => [
      [seen && Number(Object.keys(seen.conditions.health).every((state) => state === "ready" || state === "unknown"))],
    ],
  },
  keelson_stack_objects: {
    help: "The stack's objects, by their health.",
    labels: ["health"],
    samples: ({ seen }) => Object.entries(seen?.conditions.health ?? {}).map(([health, count]) => [count, { health }]),
  },
  keelson_stack_drifted_objects: {
    help: "The objects that have drifted, and that no hold covers.",
    samples: ({ seen }) => [[seen && seen.conditions.drifted - seen.heldAndDrifted]],
  },
  keelson_stack_unchecked_objects: {
    help: "The objects that can't be compared with the last good revision.",
    samples: ({ seen }) => [[seen?.conditions.unchecked]],
  },
  keelson_stack_held_objects: { help: "The objects that are held.", samples: ({ seen }) => [[seen?.held]] },
  keelson_stack_expired: {
    help: "1 if the stack has expired, and is still there.",
    samples: ({ seen }) => [[seen && Number(seen.isExpired)]],
  },
  keelson_stack_left_alone: {
    help: "1 while the controller leaves the stack alone, with the reason.",
    labels: ["reason"],
    samples: ({ skip }) => (skip ? [[1, { reason: skip.reason }]] : []),
  },
  keelson_certificate_expiry_timestamp_seconds: {
    help: "When a certificate of tls ends. Of several with one name, the first to end.",
    labels: ["certificate"],
    samples: ({ seen }) =>
      (seen?.certificates ?? [])
        .toSorted((a, b) => b.ends.localeCompare(a.ends))
        .map(({ name, ends }) => [Date.parse(ends) / 1_000, { certificate: name }]),
  },
};

/** What the controller serves to Prometheus. The gauges are read from the stacks at each scrape. */
export class Metrics {
  readonly registry = new Registry();
  /** Set while this replica leads. */
  leading: { stacks: ReadonlyMap<string, StackLoop>; watches: Watches } | undefined;
  private readonly repairs = new Counter({
    name: "keelson_repairs_total",
    help: "The objects that the controller has repaired, or has failed to.",
    labelNames: [...STACK, "result"],
    registers: [this.registry],
  });
  private readonly destroyed = new Counter({
    name: "keelson_destroyed_stacks_total",
    help: "The expired stacks that the controller has destroyed.",
    registers: [this.registry],
  });

  constructor() {
    const stacks = (): StackLoop[] => [...(this.leading?.stacks.values() ?? [])];
    const gauge = (name: string, help: string, labelNames: string[], samples: () => Sample[]): void =>
      void new Gauge({
        ...{ name, help, labelNames, registers: [this.registry] },
        collect() {
          this.reset();
          for (const [value, labels = {}] of samples()) if (value !== undefined) this.set(labels, value);
        },
      });
    gauge("keelson_controller_leader", "1 if this replica leads.", [], () => [[Number(this.leading !== undefined)]]);
    gauge("keelson_controller_stacks", "The stacks that this replica looks after.", [], () => [[stacks().length]]);
    gauge("keelson_controller_busy_stacks", "The stacks that are being looked at, or wait for that.", [], () => [
      [stacks().filter(({ isBusy }) => isBusy).length],
    ]);
    gauge("keelson_controller_watches", "The open watches on stacks' objects.", [], () => [
      [this.leading?.watches.count ?? 0],
    ]);
    for (const [name, { help, labels = [], samples }] of Object.entries(STACK_GAUGES))
      gauge(name, help, [...STACK, ...labels], () =>
        stacks().flatMap((stack) =>
          samples(stack).map(([value, own]): Sample => [value, { ...labelsOf(stack.listing.owner), ...own }]),
        ),
      );
  }

  count(owner: Owner, result: "repaired" | "failed" | "destroyed", amount: number): void {
    if (result === "destroyed") this.destroyed.inc(amount);
    else this.repairs.inc({ ...labelsOf(owner), result }, amount);
  }

  /** Starts a stack's counters at zero, since Prometheus sees no increase in a series' first sample. */
  add(owner: Owner): void {
    for (const result of RESULTS) this.count(owner, result, 0);
  }

  forget(owner: Owner): void {
    for (const result of RESULTS) this.repairs.remove({ ...labelsOf(owner), result });
  }
}
