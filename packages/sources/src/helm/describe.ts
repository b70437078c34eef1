import { type Fields, KeelsonError, getField, isRecord } from "@keelson/core";
import { decode } from "../reader/decode";
import { parseDocuments } from "../reader/documents";
import { withoutCredentials } from "../reader/download";
import { readLocation } from "../reader/locations";
import type { Fetcher } from "../source/loading";
import { type Entry, readContents } from "./contents";
import { fetchChart } from "./fetch";
import type { ChartSource } from "./request";
import { commentReader } from "./value-comments";
import { Workspace } from "./workspace";

/** What a chart's files say of its values. */
export interface ChartDescription {
  name: string;
  version: string;
  description: string;
  defaults: Fields;
  /** The comment on a value in `values.yaml`. */
  comment(path: readonly string[]): string | undefined;
  schema: unknown;
  /** The paths of values that the chart's templates and its dependencies' conditions name. */
  references: string[][];
  /** The subcharts, under the keys of their values. */
  subcharts: Map<string, ChartDescription>;
}

function parseSchema(content: Buffer | undefined, file: string): unknown {
  try {
    return content?.length ? JSON.parse(decode(content, file)) : undefined;
  } catch {
    throw new KeelsonError(`${file} is not JSON, so helm can't install this chart either.`);
  }
}

/** The files of each subchart. */
function subchartFiles(files: readonly Entry[]): Entry[][] {
  const folders = files.flatMap(([name]) => /^(charts\/[^/]+\/)Chart\.yaml$/.exec(name)?.[1] ?? []);
  return folders.map((folder) =>
    files.flatMap(([name, content]): Entry[] =>
      name.startsWith(folder) ? [[name.slice(folder.length), content]] : [],
    ),
  );
}

function describe(files: readonly Entry[], label: string): ChartDescription {
  const byName = new Map(files);
  const parse = (name: string): unknown => parseDocuments(byName.get(name) ?? "", `${label}/${name}`)[0]?.value;
  const metadata = parse("Chart.yaml");
  const field = (name: string): string => String(getField(metadata, name) ?? "");
  const listed = getField(metadata, "dependencies") ?? getField(parse("requirements.yaml"), "dependencies");
  const dependencies = (Array.isArray(listed) ? listed : []).filter(isRecord);
  const text = decode(byName.get("values.yaml") ?? "", `${label}/values.yaml`);
  const [values] = parseDocuments(text, `${label}/values.yaml`);

  const templates = files.filter(([name]) => name.startsWith("templates/")).map(([, content]) => content.toString());
  const named = [
    ...[text, ...templates].flatMap((template) =>
      [...template.matchAll(/\.Values\.([\w.]*\w)/g)].map(([, path = ""]) => path),
    ),
    ...dependencies.flatMap(({ condition = "", tags }) => [...String(condition).split(","), ...(tags ? ["tags"] : [])]),
  ];
  const subcharts = new Map<string, ChartDescription>();
  for (const subchart of subchartFiles(files).map((own) => describe(own, `${label}/charts`))) {
    const keys = dependencies
      .filter(({ name }) => name === subchart.name)
      .map(({ alias, name }) => String(alias ?? name));
    for (const key of keys.length > 0 ? keys : [subchart.name]) subcharts.set(key, subchart);
  }
  // A dependency that has not been fetched takes any values.
  const missing = dependencies.map(({ alias, name }) => String(alias ?? name)).filter((key) => !subcharts.has(key));
  return {
    name: field("name"),
    version: field("version"),
    description: field("description"),
    defaults: isRecord(values?.value) ? values.value : {},
    comment: commentReader(text, values),
    schema: parseSchema(byName.get("values.schema.json"), `${label}/values.schema.json`),
    references: [
      ...[...new Set(named.map((path) => path.trim()))].filter(Boolean).map((path) => path.split(".")),
      ...missing.map((key) => [key]),
    ],
    subcharts,
  };
}

/** Fetches a chart, and reads what it says of its values. */
export function describeChart(source: ChartSource): Promise<ChartDescription & { local: boolean }> {
  const fetcher: Fetcher = {
    fetch: ({ download }) => download(undefined),
    readFile: readLocation,
    expansion: { signal: undefined },
  };
  return Workspace.use(fetcher, async (workspace) => {
    const label = withoutCredentials(source.chart);
    const { location, local } = await fetchChart(workspace, source, fetcher);
    return { ...describe((await readContents(location, label)).files, label), local };
  });
}
