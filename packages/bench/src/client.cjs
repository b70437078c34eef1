// A minimal client of the API server, for the floor and for the benchmark's own set-up and checks.
const https = require("node:https");

/** Takes a kubeconfig that is JSON, with a token or a client certificate. */
exports.clientOf = function clientOf({ clusters: [{ cluster }], users: [{ user }] }) {
  const decode = (data) => data && Buffer.from(data, "base64");
  const agent = new https.Agent({
    keepAlive: true,
    maxSockets: 32,
    ca: decode(cluster["certificate-authority-data"]),
    cert: decode(user["client-certificate-data"]),
    key: decode(user["client-key-data"]),
  });
  return (method, path, body, type = "application/json") =>
    new Promise((resolve, reject) => {
      const headers = { "content-type": type, ...(user.token && { authorization: `Bearer ${user.token}` }) };
      const request = https.request(cluster.server + path, { method, agent, headers }, async (response) => {
        const text = Buffer.concat(await response.toArray()).toString();
        if (response.statusCode >= 300) reject(new Error(`${method} ${path}: ${text}`));
        else resolve(text.startsWith("{") ? JSON.parse(text) : text);
      });
      request.on("error", reject).end(body && JSON.stringify(body));
    });
};

exports.collectionOf = ({ apiVersion, kind, metadata }) =>
  `${apiVersion === "v1" ? "/api" : "/apis"}/${apiVersion}/namespaces/${metadata.namespace}/${kind.toLowerCase()}s`;
