export type { RepositoryOpts } from "./args";
export { Release, type ReleaseArgs, type ReleaseStatus } from "./release";
export { Chart, type ChartOpts, type FetchOpts, type LocalChartOpts } from "./v3-chart";
