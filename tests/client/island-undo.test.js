// Tests the island undo stack against a real server.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { getBrushCells } from "../../client-web/input/island-cells.js";
import { IslandUndoStack } from "../../client-web/input/island-undo.js";
import { systemClock } from "../../client-web/net/clock.js";
import { TestClient } from "../support/client.js";
import { seededRandom } from "../support/random.js";
import { useServer } from "../support/server.js";
import { waitUntil } from "../support/wait-until.js";

const createStroke = (from, [x, y], overrides) => ({ type: "island", from, x, y, radius: 2, ...overrides });

function createRandomStroke(random, { width, height }) {
  const cell = () => [Math.floor(random() * width), Math.floor(random() * height)];
  return createStroke(cell(), cell(), { radius: 1 + Math.floor(random() * 6), erase: random() < 0.3 });
}

describe("the island undo stack", () => {
  const server = useServer();
  let roomIndex = 0;

  /**
   * Joins a new room. The undo stack gets the server's messages only in `synchronize`, which simulates high latency.
   */
  async function join(t, pond = { width: 96, height: 64 }) {
    const client = await TestClient.join(server, `room-${roomIndex++}`, { query: new URLSearchParams(pond) });
    t.after(() => client.close());
    const undoStack = new IslandUndoStack((message) => (client.send(message), true), systemClock);

    /** Resolves to the room's island mask, after all sent commands have been applied. */
    async function synchronize() {
      const tick = await client.applyCommand({ type: "splash", x: 1, y: 1 });
      await waitUntil(() => client.picture?.tick >= tick);
      undoStack.onPicture({ ...client.picture, mask: client.picture.mask.slice() });
      for (const { type, id, tick: applied, message } of client.messages.splice(0)) {
        assert.notEqual(type, "error", message);
        if (type === "ack") undoStack.onResponse(id, applied);
      }
      return Buffer.from(client.picture.mask);
    }
    const waitForMask = (expected) => waitUntil(async () => (await synchronize()).equals(expected));
    return { client, undoStack, synchronize, waitForMask, emptyMask: await synchronize() };
  }

  it("computes the same cells for a stroke as the server", async (t) => {
    const { client, synchronize } = await join(t);
    const random = seededRandom(3);
    for (let i = 0; i < 20; i++) {
      const command = { ...createRandomStroke(random, client.hello), erase: false };
      client.send({ type: "clear" });
      client.send(command);
      const covered = [...(await synchronize())].flatMap((island, cell) => (island ? [cell] : []));
      assert.deepEqual(getBrushCells(client.hello, command), covered);
    }
  });

  it("restores the exact mask of every step", async (t) => {
    const { client, undoStack, synchronize, waitForMask, emptyMask } = await join(t);
    const random = seededRandom(5);
    const states = [emptyMask];
    for (let gesture = 0; gesture < 14; gesture++) {
      if (gesture === 8) undoStack.clear();
      else undoStack.draw(createRandomStroke(random, client.hello), gesture);
      const state = await synchronize();
      if (!state.equals(states.at(-1))) states.push(state);
    }
    for (const state of states.reverse().slice(1)) {
      undoStack.undo();
      await waitForMask(state);
    }
    assert.ok(states.length > 8 && !undoStack.canUndo);
  });

  it("undoes strokes that are not yet acknowledged", async (t) => {
    const { undoStack, synchronize, waitForMask } = await join(t);
    undoStack.draw(createStroke([5, 5], [90, 60]), 1);
    const first = await synchronize();
    undoStack.draw(createStroke([5, 60], [90, 5]), 2);
    undoStack.draw(createStroke([48, 5], [48, 60], { erase: true, radius: 6 }), 3);
    undoStack.undo();
    undoStack.undo();
    await waitForMask(first);
  });

  it("keeps other players' islands next to a stroke, and those drawn over it after an erasure", async (t) => {
    const { client, undoStack, synchronize, waitForMask } = await join(t);
    const otherStrokes = [createStroke([5, 30], [25, 30]), createStroke([40, 5], [40, 60])];
    for (const command of otherStrokes) await client.applyCommand(command);
    const otherStrokesMask = await synchronize();

    await client.applyCommand({ type: "clear" });
    await synchronize();
    undoStack.draw(createStroke([5, 5], [60, 50]), 1);
    await synchronize();
    await client.applyCommand(createStroke([40, 5], [40, 60], { erase: true }));
    await synchronize();
    for (const command of otherStrokes) await client.applyCommand(command);
    await synchronize();

    undoStack.undo();
    await waitForMask(otherStrokesMask);
  });

  it("restores a dense 1280x720 mask within the message size and rate limits", async (t) => {
    const pond = { width: 1280, height: 720 };
    const { client, undoStack, synchronize, waitForMask } = await join(t, pond);
    for (let x = 2; x < pond.width; x += 5) client.send(createStroke([x, 0], [x, pond.height - 1], { radius: 1 }));
    const stripes = await synchronize();
    undoStack.clear();
    assert.ok(!(await synchronize()).includes(1));
    undoStack.undo();
    await waitForMask(stripes);
  });
});
