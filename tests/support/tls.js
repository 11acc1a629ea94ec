import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { createServer } from "node:tls";
import { runAndGetStdout } from "./subprocess.js";
import { createTempDirectory } from "./server.js";

/** TLS in front of a server, with a new certificate for `names`. A program run with `clientOptions` accepts it. */
export async function startTlsProxy(t, server, names) {
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => join(createTempDirectory(), name));
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test".split(" ");
  await runAndGetStdout("openssl", [...request, "-addext", `subjectAltName=${names}`, "-keyout", key, "-out", cert]);
  const proxy = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, (outer) => {
    const inner = connect(server.port, "127.0.0.1");
    outer.on("error", () => inner.destroy()).pipe(inner);
    inner.on("error", () => outer.destroy()).pipe(outer);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  t.after(() => proxy.close());
  return { port: proxy.address().port, clientOptions: { env: { SSL_CERT_FILE: cert } } };
}
