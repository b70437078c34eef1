import { once } from "node:events";
import path from "node:path";
import { settingsFolders } from "@keelson/program";
import { watch } from "chokidar";

/** What is no input to a program: dependencies, version control, logs, and the files that editors keep beside ours. */
const NOISE = /(^|[\\/])(node_modules|\.(?!env)[^\\/]+|#[^\\/]*|4913)([\\/]|$)|(~|\.(log|out|tmp|sw[a-p]))$/;

/** Tells of each file that changes in a program's folder, and of the settings files above it. Resolves, once it is watching, to the function that stops it. */
export async function watchProgramFolder(file: string, onChange: (name: string) => void): Promise<() => Promise<void>> {
  const folder = path.dirname(path.resolve(file));
  const above = settingsFolders(file).slice(0, -1);
  const isSettings = (place: string): boolean => above.includes(place) || /^keelson\./.test(path.basename(place));
  const watchers = [
    watch(folder, { ignoreInitial: true, ignored: (place) => NOISE.test(path.relative(folder, place)) }),
    ...above.map((one) =>
      watch(one, {
        ignoreInitial: true,
        ignorePermissionErrors: true,
        depth: 0,
        ignored: (place) => !isSettings(place),
      }),
    ),
  ];
  for (const watcher of watchers) watcher.on("all", (_event, place) => onChange(path.relative(folder, place)));
  await Promise.all(watchers.map((watcher) => once(watcher, "ready")));
  return async () => void (await Promise.all(watchers.map((watcher) => watcher.close())));
}
