export type Send = <T = unknown>(method: string, path: string, body?: object, type?: string) => Promise<T>;
export function clientOf(kubeconfig: object): Send;
export function collectionOf(object: { apiVersion: string; kind: string; metadata: { namespace: string } }): string;
