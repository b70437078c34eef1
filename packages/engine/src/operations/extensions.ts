import { resolveSteps, runFeatures } from "../features";
import type { Extensions } from "../pipeline/feature";
import { roles } from "../roles";

export const extensions: Extensions = { roles, resolveSteps, features: runFeatures };
