export type * from "./types";
export { connect } from "./connect";
export { ApiError, ConnectionError, GatewayError, KubeconfigError, type StatusCause } from "./errors";
export { resourcePath } from "./paths";
export { whoAmI } from "./who-am-i";
export { ConnectionPool } from "./pool";
