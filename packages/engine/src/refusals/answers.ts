import { ApiError } from "@keelson/cluster";

export function answered(error: unknown, ...statuses: number[]): error is ApiError {
  return error instanceof ApiError && statuses.includes(error.status);
}

/** For `catch`: turns these answers into undefined, and lets any other failure pass. */
export function unless(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (answered(error, ...statuses)) return undefined;
    throw error;
  };
}
