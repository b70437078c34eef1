import type { KubeObject } from "@keelson/cluster";
import { anyMap } from "@keelson/core";
import * as v from "valibot";

export const volumeGrowthFields = {
  /** The copy from which a StatefulSet is created again. It is stored for as long as the pods may be without their StatefulSet. */
  recreating: v.optional(anyMap<KubeObject>()),
};
