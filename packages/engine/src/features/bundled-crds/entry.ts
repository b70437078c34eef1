import { type ChartVersion, anyMap } from "@keelson/core";
import * as v from "valibot";

export const bundledCrdFields = {
  /** For an object of a chart's `crds/`: the chart that it was last taken from. */
  data: v.optional(v.object({ crdsOf: v.optional(anyMap<ChartVersion>()) })),
};
