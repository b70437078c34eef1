export type * from "./types";
export { connect } from "./connect";
export { ApiError, ConnectionError, GatewayError, KubeconfigError, type StatusCause } from "./errors";
export { parseJson, stringifyJson } from "./json";
export { resourcePath } from "./paths";
export { whoAmI } from "./who-am-i";
export { decodeText } from "@keelson/data";
