import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { KeelsonError, replaceFiles } from "@keelson/core";
import type { Terminal } from "../terminal";
import { withSchema } from "./catalogue/load";

interface ChartFlags {
  repo?: string;
  version?: string;
  plainHttp?: boolean;
  out?: string;
  json?: boolean;
}

const withoutLogin = (location: string): string => location.replace(/(?<=^\w+:\/\/)[^/]*@/, "");

function writeModule(file: string, text: string, marker: string): void {
  if (existsSync(file) && !readFileSync(file, "utf8").includes(marker))
    throw new KeelsonError(`${file} was not written by keelson import chart. Move it, or choose another --out.`);
  replaceFiles([{ path: file, text: `${text}\n` }]);
}

export async function importChart(
  chart: string,
  { repo, version, plainHttp, out, json }: ChartFlags,
  terminal: Terminal,
): Promise<void> {
  const { describeChart } = await (await import("@keelson/sources")).helmFormats();
  const described = await describeChart({ chart, version, plainHttp, repositoryOpts: { repo } });
  if (described.local && version) terminal.err(`note: --version has no effect on a local chart.`);
  const source = {
    chart: withoutLogin(chart),
    version: described.local ? undefined : described.version,
    repositoryOpts: repo && { repo: withoutLogin(repo) },
    plainHttp,
  };
  const { className, text, file } = await withSchema(({ chartModule, CHART_MARKER }) => {
    const module = chartModule(described, source);
    const name = `${described.name.replace(/[^\w.-]/g, "-")}.ts`;
    const file = out === undefined || /\.[cm]?ts$/.test(out) ? out : path.join(out, name);
    if (file !== undefined) writeModule(file, module.text, CHART_MARKER);
    return { ...module, file };
  });
  if (json)
    terminal.out(JSON.stringify({ ok: true, class: className, ...(file ? { file } : { module: text }) }, undefined, 2));
  else
    terminal.out(
      file
        ? terminal.clean(`Wrote the class ${className}, for ${described.name} ${described.version}, to ${file}.`)
        : text,
    );
}
