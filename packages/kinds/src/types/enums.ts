/* eslint-disable @typescript-eslint/no-namespace -- Pulumi's paths hold both values and types. */
export namespace core {
  export namespace v1 {
    /** How a Service is exposed. */
    export const ServiceSpecType = {
      ClusterIP: "ClusterIP",
      ExternalName: "ExternalName",
      LoadBalancer: "LoadBalancer",
      NodePort: "NodePort",
    } as const;
    /** How a Service is exposed. */
    export type ServiceSpecType = (typeof ServiceSpecType)[keyof typeof ServiceSpecType];
  }
}
