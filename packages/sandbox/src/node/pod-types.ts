import type { KubeObject } from "@keelson/cluster";

export interface Reference {
  name?: string;
  secretName?: string;
  key?: string;
  items?: { key: string }[];
  optional?: boolean;
}

export interface Container {
  name: string;
  image: string;
  imagePullPolicy?: string;
  restartPolicy?: string;
  env?: { valueFrom?: { configMapKeyRef?: Reference; secretKeyRef?: Reference } }[];
  envFrom?: { configMapRef?: Reference; secretRef?: Reference }[];
  volumeMounts?: { name: string }[];
}

interface VolumeSource {
  configMap?: Reference;
  secret?: Reference;
}

export interface Condition {
  type: string;
  status: string;
  reason?: string | null;
  message?: string | null;
  lastTransitionTime?: string | undefined;
}

export interface Pod extends KubeObject {
  spec: {
    containers: Container[];
    initContainers?: Container[];
    restartPolicy: string;
    activeDeadlineSeconds?: number;
    terminationGracePeriodSeconds?: number;
    readinessGates?: { conditionType: string }[];
    volumes?: (VolumeSource & { name: string; projected?: { sources?: VolumeSource[] } })[];
  };
  status?: { conditions?: Condition[] };
}

export interface ContainerState {
  waiting?: { reason: string; message?: string };
  running?: { startedAt: string };
  terminated?: {
    exitCode: number;
    reason: string;
    startedAt: string;
    finishedAt: string;
    containerID?: string | undefined;
  };
}

export interface ContainerStatus {
  name: string;
  image: string;
  imageID: string;
  containerID?: string;
  ready: boolean;
  started: boolean;
  restartCount: number;
  state: ContainerState;
  lastState: ContainerState;
}
