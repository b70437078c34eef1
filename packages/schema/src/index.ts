export { kindFacts } from "./catalogue/kinds";
export { parseRelease } from "./catalogue/releases";
export { listKeys } from "./catalogue/shapes";
export { SchemaError } from "./errors";
export { history, type ApiVersionHistory, type History, type ReleaseChanges } from "./history";
export { checkTogether } from "./together";
export { formatPath, type Finding } from "./validate/finding";
export { validateObject, type ValidateOptions } from "./validate/object";
