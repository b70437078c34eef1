// The program of the format 1 fixtures imports this path, and fixtures are never edited.
export { chartOf } from "@test-support/charts";
