import type { ClusterMonitor, StackMonitor } from "@keelson/engine";

/** How many milliseconds a monitor stays open after the last request, since it holds watches open. */
const IDLE = 60_000;

/** The monitors that are in use, by name. */
export class Monitors<T extends ClusterMonitor | StackMonitor> {
  private readonly open = new Map<string, { monitor: Promise<T>; timer: NodeJS.Timeout }>();

  async get(name: string, open: () => Promise<T>): Promise<T> {
    let held = this.open.get(name);
    if (!held) {
      held = { monitor: open(), timer: setTimeout(() => void this.close(name), IDLE).unref() };
      this.open.set(name, held);
    }
    held.timer.refresh();
    const monitor = await held.monitor.catch(() => undefined);
    if (monitor && !monitor.hasEnded) return monitor;
    // The next request tries afresh: the server or the kubeconfig may be back by then.
    if (this.open.get(name) === held) await this.close(name);
    return monitor ? this.get(name, open) : held.monitor;
  }

  async closeAll(): Promise<void> {
    await Promise.all([...this.open.keys()].map((name) => this.close(name)));
  }

  private async close(name: string): Promise<void> {
    const held = this.open.get(name);
    this.open.delete(name);
    clearTimeout(held?.timer);
    await held?.monitor.then((monitor) => monitor.close()).catch(() => {});
  }
}
