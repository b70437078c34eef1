import { useEffect, useState } from "preact/hooks";

const token = new URLSearchParams(location.search).get("token") ?? "";

/** The answer of a route. With neither field it is loading, and with both the data is the last that could be had. */
export interface Loaded<T> {
  data?: T | undefined;
  error?: string | undefined;
}

const GONE = "keelson ui doesn't answer. If it has been stopped, start it again and open the new address.";
const SILENT = "There has been no answer for some seconds. The cluster may be unreachable.";
const [RETRY_AFTER, SILENCE] = [5_000, 5_000];

export const ask = (path: string, more?: { tag: string; signal: AbortSignal }): Promise<Response> =>
  fetch(`/api/${path}`, {
    headers: { authorization: `Bearer ${token}`, "if-none-match": more?.tag ?? "" },
    signal: more?.signal,
  });

/**
 * Reads a route under `/api/`.
 * @param every how often to ask again while the tab is in view, in milliseconds
 */
export function useApi<T>(path: string | undefined, every?: number): Loaded<T> {
  const [loaded, setLoaded] = useState<Loaded<T> & { path?: string }>({});
  useEffect(() => {
    if (path === undefined) return undefined;
    const stopper = new AbortController();
    const { signal } = stopper;
    let [data, tag, timer]: [T | undefined, string, number | undefined] = [undefined, "", undefined];
    let error: string | undefined;
    const show = (): void =>
      setLoaded((old) => (old.path === path && old.data === data && old.error === error ? old : { path, data, error }));
    async function read(): Promise<string | undefined> {
      const response = await ask(path!, { tag, signal });
      if (response.ok) [data, tag] = [(await response.json()) as T, response.headers.get("etag") ?? ""];
      // What has gone is not shown as it last was.
      if (response.status === 404 || response.status === 410) [data, tag] = [undefined, ""];
      return response.ok || response.status === 304 ? undefined : ((await response.json()) as { error: string }).error;
    }
    async function load(): Promise<void> {
      if (!document.hidden || data === undefined) {
        timer = window.setTimeout(() => ((error ??= SILENT), show()), SILENCE);
        error = await read().catch(() => GONE);
        clearTimeout(timer);
        if (signal.aborted) return;
        show();
      }
      if (every ?? error) timer = window.setTimeout(load, every ?? RETRY_AFTER);
    }
    void load();
    return () => (stopper.abort(), clearTimeout(timer));
  }, [path, every]);
  return loaded.path === path ? loaded : {};
}
