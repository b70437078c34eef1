import { useEffect, useState } from "preact/hooks";

/** All that a page shows is chosen by the fragment, so that an address survives a reload: `#/plan?q=web`. */
export interface Address {
  path: string[];
  query: URLSearchParams;
}

export type QueryChanges = Record<string, string | undefined>;

function currentAddress(): Address {
  const [path = "", query] = location.hash.slice(1).split("?");
  return { path: path.split("/").filter(Boolean), query: new URLSearchParams(query) };
}

export function href(path: readonly string[], changes: QueryChanges = {}, base?: URLSearchParams): string {
  const query = new URLSearchParams(base);
  for (const [name, value] of Object.entries(changes)) {
    if (value) query.set(name, value);
    else query.delete(name);
  }
  return `#/${path.join("/")}${query.size > 0 ? `?${String(query).replaceAll("%2F", "/")}` : ""}`;
}

/** The current address, with these parameters set or removed. */
export function hrefWith(changes: QueryChanges): string {
  const { path, query } = currentAddress();
  return href(path, changes, query);
}

/** Changes parameters without a new entry in the browser's history, as typing should. */
export function setQuery(changes: QueryChanges): void {
  history.replaceState(null, "", hrefWith(changes));
  dispatchEvent(new HashChangeEvent("hashchange"));
}

export function useAddress(): Address {
  const [address, setAddress] = useState(currentAddress);
  useEffect(() => {
    const update = (): void => setAddress(currentAddress());
    update();
    addEventListener("hashchange", update);
    return () => removeEventListener("hashchange", update);
  }, []);
  return address;
}
