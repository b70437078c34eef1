import type { Feature, RunContext } from "../pipeline/feature";
import type { ResolveStep } from "../pipeline/resolve/steps";
import { warnOfIdleRerun } from "../roles/object/jobs";
import { divertResources } from "../roles/provider/diversion";
import { resolveConfigs } from "./config-digests/resolve";
import { contracts } from "./contracts";
import { planEffects } from "./effects";
import { expiry } from "./expiry";
import { generatedValueChecks } from "./generated-values/check";
import { generateValues } from "./generated-values/resolve";
import { lossGuards } from "./guards";
import { refuseCiphertext } from "./guards/ciphertext";
import { refuseClashes } from "./guards/clashes";
import { deletionLimits } from "./guards/deletion-limits";
import { stateSize } from "./guards/state-size";
import { holds } from "./holds";
import { idleServices } from "./idle-services";
import { installedCharts } from "./installed-charts";
import { moves } from "./moves";
import { partialRuns } from "./partial-runs";
import { plannedDefinitions } from "./planned-definitions";
import { policyChecks, remediate } from "./policies";
import { promotion } from "./promotion";
import { reconcileSetting } from "./reconcile/setting";
import { suspension } from "./suspension";
import { inheritResources, takeover } from "./takeover";
import { keepRefused } from "./undo";
import { unfinishedPrograms } from "./unfinished-programs";

/** What the features do while a program is resolved, in this order. */
export const resolveSteps: readonly ResolveStep[] = [
  remediate,
  refuseCiphertext,
  warnOfIdleRerun,
  generateValues,
  divertResources,
  inheritResources,
  resolveConfigs,
  refuseClashes,
];

/** The features of one run. They revise its plan in this order, and their findings are reported in this order. */
export const runFeatures = (run: RunContext): Feature[] => [
  suspension(run),
  holds(run),
  unfinishedPrograms(run),
  moves(run),
  promotion(run),
  expiry(run),
  reconcileSetting(run),
  keepRefused(run),
  planEffects,
  lossGuards,
  contracts(run),
  plannedDefinitions(run),
  policyChecks(run),
  stateSize(run),
  generatedValueChecks(run),
  partialRuns(run),
  takeover(run),
  deletionLimits(run),
  idleServices(run),
  installedCharts(run),
];
