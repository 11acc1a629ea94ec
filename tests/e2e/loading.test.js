import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { TestClient } from "../support/client.js";
import { formatLog, writeRoomLog } from "../support/rooms.js";
import { createTempDirectory, startServer } from "../support/server.js";
import { waitUntil } from "../support/wait-until.js";

describe("while a room loads", () => {
  it("only a client with progress=true gets loading messages, and the server can still stop", async () => {
    const data = createTempDirectory();
    writeRoomLog(data, "endless", formatLog({ tick: 0, type: "rain", on: true }, { tick: 1e12, type: "reset" }));
    const server = await startServer({ data });
    const defaultClient = await TestClient.connect(server, "rooms/endless/ws");
    const progressClient = await TestClient.connect(server, "rooms/endless/ws?progress=true");
    await waitUntil(() => progressClient.closeCode || progressClient.messages.length >= 2);
    assert.deepEqual(progressClient.messages.slice(0, 2).map(({ type }) => type), ["loading", "loading"]);
    assert.deepEqual([defaultClient.messages, defaultClient.closeCode], [[], undefined]);

    await (await TestClient.connect(server, "rooms/quick/ws?progress=true")).waitForMessage("hello");
    await server.stop();
  });
});
