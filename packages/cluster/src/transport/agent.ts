import type http from "node:http";
import type https from "node:https";
import { isIP } from "node:net";
import { checkServerIdentity, createSecureContext } from "node:tls";
import { agentFor, bareHost, systemRoots } from "@keelson/http";
import { firstLine, KubeconfigError } from "../errors";
import type { Credential } from "../kubeconfig/credential";
import type { Environment } from "../kubeconfig/load";
import type { Profile } from "../kubeconfig/profile";

/** A pool of keep-alive connections. The limiter bounds requests, so the pool itself has no bound. */
export async function createAgent(
  profile: Profile,
  credential: Credential,
  proxy: URL | undefined,
  env: Environment,
): Promise<http.Agent> {
  const secure = profile.url.protocol === "https:";
  const options = { keepAlive: true, noDelay: true, ...(secure ? tlsOptions(profile, credential, env) : {}) };
  return agentFor(profile.url, proxy, options, env);
}

export function tlsOptions({ cluster, url }: Profile, { cert, key }: Credential, env: Environment): https.AgentOptions {
  const authority = cluster["certificate-authority-data"];
  const ca = authority && Buffer.from(authority, "base64").toString();
  if (ca !== undefined && !ca.includes("-----BEGIN")) {
    throw new KubeconfigError("The kubeconfig's certificate authority is not a PEM certificate.");
  }
  const roots = ca ?? (cluster["insecure-skip-tls-verify"] ? undefined : systemRoots(env));
  const name = cluster["tls-server-name"] ?? bareHost(url);
  try {
    return {
      // One context for all connections: otherwise each handshake parses the certificates again.
      secureContext: createSecureContext({ ca: roots, cert, key, allowPartialTrustChain: true }),
      rejectUnauthorized: !cluster["insecure-skip-tls-verify"],
      servername: isIP(name) ? "" : name,
      checkServerIdentity: (_host, certificate) => checkServerIdentity(name, certificate),
    };
  } catch (error) {
    throw new KubeconfigError(`The kubeconfig's client certificate and key can't be used: ${firstLine(error)}.`);
  }
}
