import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { buildReplaySocketUrl, buildRoomSocketUrl } from "../../client-web/net/urls.js";

function getSetupParameters(query) {
  const { progress, ...setup } = Object.fromEntries(
    buildRoomSocketUrl(`http://pond.test/rooms/a?${query}`).searchParams,
  );
  assert.equal(progress, "true");
  return setup;
}

describe("a room's socket URL", () => {
  it("keeps the page's prefix, port and use of TLS", () => {
    assert.match(
      buildRoomSocketUrl("https://pond.test:8443/a/b/rooms/c#d").href,
      /^wss:\/\/pond.test:8443\/a\/b\/rooms\/c\/ws\?/,
    );
    assert.match(buildRoomSocketUrl("http://pond.test/rooms/c").href, /^ws:\/\/pond.test\/rooms\/c\/ws\?/);
  });

  it("derives the damping from the width, clamped to 0.9 to 0.999", () => {
    const dampings = ["", "width=160", "width=16", "width=4096"].map((query) => getSetupParameters(query).damping);
    assert.deepEqual(dampings, ["0.994", "0.982", "0.9", "0.999"]);
    assert.equal(getSetupParameters("width=160&damping=0.95").damping, "0.95");
  });

  it("uses the retro preset only when no size is given", () => {
    assert.deepEqual(getSetupParameters("look=retro"), { look: "retro", width: "200", height: "200", damping: "0.98" });
    assert.deepEqual(getSetupParameters("look=retro&width=160"), { look: "retro", width: "160", damping: "0.982" });
  });

  it("omits unknown parameters, and forwards invalid values to the server", () => {
    assert.deepEqual(getSetupParameters("utm_source=mail&width=wide"), { width: "wide" });
  });
});

describe("a replay's socket URL", () => {
  it("forwards only the frames and fps parameters", () => {
    const url = buildReplaySocketUrl("https://pond.test/a/history/c?tick=5&fps=10&width=99#key=k", "xyz");
    assert.equal(url.href, "wss://pond.test/a/replays/xyz/ws?fps=10");
  });
});
