// A baseline: Node's `ws` sends every client the same bytes 60 times per second, and reads their acknowledgements.
// Usage: node ws-server.js PORT BYTES
import { WebSocketServer } from "ws";

const [port, frameBytes] = process.argv.slice(2).map(Number);
const server = new WebSocketServer({ host: "127.0.0.1", port });
server.on("connection", (client) => {
  client.on("message", (text) => (client.seen = JSON.parse(text).count));
  client.on("error", () => {});
});

const frame = Buffer.alloc(frameBytes);
let nextTickTime = performance.now();
function broadcastFrame() {
  for (const client of server.clients) client.send(frame);
  nextTickTime += 1000 / 60;
  setTimeout(broadcastFrame, nextTickTime - performance.now());
}
broadcastFrame();
