import { useEffect, useState } from "preact/hooks";

const token = new URLSearchParams(location.search).get("token") ?? "";

/** The answer of a route. With neither field it is loading, and with both the data is the last that could be had. */
export interface Loaded<T> {
  data?: T | undefined;
  error?: string | undefined;
}

const GONE = "keelson ui doesn't answer. If it has been stopped, start it again and open the new address.";
const RETRY_AFTER = 5_000;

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
    async function load(): Promise<void> {
      let error: string | undefined;
      if (!document.hidden || data === undefined) {
        try {
          const headers = { authorization: `Bearer ${token}`, "if-none-match": tag };
          const response = await fetch(`/api/${path}`, { headers, signal });
          if (response.ok) [data, tag] = [(await response.json()) as T, response.headers.get("etag") ?? ""];
          else if (response.status !== 304) ({ error } = (await response.json()) as { error: string });
        } catch {
          error = GONE;
        }
        if (signal.aborted) return;
        setLoaded((old) =>
          old.path === path && old.data === data && old.error === error ? old : { path, data, error },
        );
      }
      if (every ?? error) timer = window.setTimeout(load, every ?? RETRY_AFTER);
    }
    void load();
    return () => (stopper.abort(), clearTimeout(timer));
  }, [path, every]);
  return loaded.path === path ? loaded : {};
}
