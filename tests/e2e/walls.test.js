import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { TestClient } from "../support/client.js";
import { startServer, useServer } from "../support/server.js";
import { waitUntil } from "../support/wait-until.js";

const LEFT = { name: "left", x: 0, y: 0, width: 1920, height: 1080 };
const RIGHT = { name: "right", x: 1960, y: 0, width: 1080, height: 1920, rotation: 90, trim_ms: -8 };

async function createWall(server) {
  const { name, keys } = (await server.sendRequest("POST", "api/rooms", { body: { width: 64, height: 48 } })).body;
  const put = (body) => server.sendRequest("PUT", `api/rooms/${name}/wall`, { key: keys.own, body });
  const layout = (await put({ screens: [LEFT, RIGHT] })).body;
  return { name, key: keys.own, put, layout };
}

describe("walls", () => {
  const server = useServer();

  it("sends a tile exactly its rectangle", async () => {
    const whole = await TestClient.join(server, "tiled", { query: "width=64&height=48&frames=whole" });
    const tile = await TestClient.join(server, "tiled", { query: "tile=10,20,7,5&frames=whole" });
    await whole.applyCommand({ type: "pause", on: true });
    const tick = await tile.applyCommand({ type: "splash", x: 12, y: 22, radius: 6, power: 0.03 });
    await waitUntil(() => whole.picture?.tick >= tick && tile.picture?.tick >= tick);
    const rows = [20, 21, 22, 23, 24].flatMap((y) => [...whole.picture.shade.subarray(y * 64 + 10, y * 64 + 17)]);
    assert.deepEqual([...tile.picture.shade], rows);
    assert.ok(new Set(rows).size > 5);

    for (const invalid of ["60,0,5,5", "1,2,3", "0,0,0,5", "-1,0,5,5", "1,2,3,4,", "a"]) {
      const client = await TestClient.connect(server, `rooms/tiled/ws?tile=${invalid}`);
      assert.equal(await client.closed, 1008);
      assert.match(client.messages[0].message, /^tile must/);
    }
  });

  it("sends a new layout to its screens, and keeps the current one if the new one is invalid", async () => {
    const { name, put, layout } = await createWall(server);
    const screen = await TestClient.join(server, name, { query: "screen=left" });
    assert.deepEqual((await screen.waitForMessage("wall")).layout, layout);

    for (const [invalid, message] of [
      [{ screens: [] }, /^screens must be an array of 1 to 256/],
      [{ screens: [LEFT, { ...RIGHT, rotation: 45 }] }, /^screens\[1\]: rotation must be 0, 90, 180 or 270, got 45/],
      [{ screens: [LEFT, LEFT] }, /^screens\[1\]: name must be one that no other screen has/],
      [{ screens: [{ ...LEFT, widht: 1 }] }, /^screens\[0\]: .*"widht"/],
      [{ screens: [{ ...LEFT, name: "<b>" }] }, /^screens\[0\]: name must be/],
      [{ screens: [LEFT], qr_screen: "right" }, /^qr_screen must be one of the screens/],
      [{ screens: [LEFT], grid: { columns: 0 } }, /^grid: columns must be/],
      [{ ...layout, version: 2 }, /version 2 is newer/],
    ]) {
      const { status, body } = await put(invalid);
      assert.equal(status, 400);
      assert.match(body.message, message);
    }
    assert.deepEqual((await server.sendRequest("GET", `api/rooms/${name}/wall`)).body, layout);

    await put(`\ufeff${JSON.stringify({ ...layout, show: "names" }, null, 2).replaceAll("\n", "\r\n")}`);
    assert.deepEqual((await screen.waitForMessage("wall")).layout, { ...layout, show: "names" });
  });

  it("lists each screen's state, rate and lag", async () => {
    const { name, key } = await createWall(server);
    const getScreens = async () => (await server.sendRequest("GET", `api/rooms/${name}/screens`, { key })).body.screens;
    const screen = await TestClient.join(server, name, { query: "screen=right" });
    screen.send({ type: "report", fps: 59.5, lag_ms: 12 });
    await waitUntil(async () => (await getScreens())[1].state === "online");
    const [left, right] = await getScreens();
    assert.deepEqual([left, right.fps, right.lag_ms], [{ name: "left", state: "unseen" }, 59.5, 12]);
    screen.socket.terminate();
    await waitUntil(async () => (await getScreens())[1].state === "offline");
  });

  it("ignores the report of a view-only guest, but not that of a view key's holder", async () => {
    const { name, key } = await createWall(server);
    const { keys } = (await server.sendRequest("PATCH", `api/rooms/${name}`, { key, body: { guests: "view" } })).body;
    const getScreens = async () => (await server.sendRequest("GET", `api/rooms/${name}/screens`, { key })).body.screens;
    const report = { type: "report", fps: 60, lag_ms: 1 };
    const guest = await TestClient.join(server, name, { query: "screen=left", key: "not-a-key" });
    guest.send(report);
    await guest.sendRequest({ type: "ping" });
    (await TestClient.join(server, name, { query: "screen=right", key: keys.view })).send(report);
    await waitUntil(async () => (await getScreens())[1].state === "online");
    assert.deepEqual((await getScreens())[0], { name: "left", state: "unseen" });

    // Nor can a guest change the state of a screen that is online.
    const keylessClient = await TestClient.join(server, name, { query: "screen=right" });
    keylessClient.send({ ...report, fps: 1 });
    await keylessClient.close();
    await waitUntil(async () => (await server.sendRequest("GET", `api/rooms/${name}`)).body.connections === 2);
    const [, right] = await getScreens();
    assert.deepEqual([right.fps, right.state === "offline"], [60, false]);
  });

  it("keeps the layout after SIGKILL", async () => {
    let crashServer = await startServer();
    const { name, layout } = await createWall(crashServer);
    crashServer = await crashServer.restart("SIGKILL");
    const screen = await TestClient.join(crashServer, name, { query: "screen=left" });
    assert.deepEqual((await screen.waitForMessage("wall")).layout, layout);
    await crashServer.stop();
  });
});
