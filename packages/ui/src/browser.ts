import open from "open";

/** Opens the user's browser. Where there is none, nothing happens: the address has been printed. */
export async function openBrowser(url: string): Promise<void> {
  const child = await open(url).catch(() => undefined);
  child?.on("error", () => {});
}
