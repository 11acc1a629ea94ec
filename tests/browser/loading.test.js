import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { useBrowserFixture } from "../support/browser.js";

const PAGES = ["rooms/a", "rooms/", "replays/new", "walls/", "s/a.b", "operator/"];

describe("loading a page", () => {
  const fixture = useBrowserFixture();
  const fetchPath = (path, headers) => fixture.server.sendRequest("GET", path, { headers });

  const listAssetPaths = async (page) => String((await fetchPath(page)).body).match(/assets\/[^"#]+/g);

  /** Runs in the page. Returns the URLs that were not served from the cache. */
  function listTransferredUrls() {
    return performance.getEntries().flatMap(({ name, transferSize }) => (transferSize > 0 ? [name] : []));
  }

  it("needs one script and under 10 requests, and on a revisit only the HTML", async () => {
    const page = await fixture.gotoAndWait();
    const url = page.tab.url();
    const isNeeded = (name) => !name.endsWith("favicon.svg");
    const first = (await page.tab.evaluate(listTransferredUrls)).filter(isNeeded);
    assert.ok(first.length < 10, String(first));
    assert.equal(first.filter((name) => name.endsWith(".js")).length, 1);

    await page.tab.goto("about:blank");
    await page.tab.goto(url);
    await page.waitUntilReady();
    assert.deepEqual((await page.tab.evaluate(listTransferredUrls)).filter(isNeeded), [url]);
  });

  it("references only immutable assets", async () => {
    for (const page of PAGES) {
      assert.equal((await fetchPath(page)).headers.get("cache-control"), "no-cache");
      for (const file of new Set(await listAssetPaths(page))) {
        const { status, headers } = await fetchPath(file);
        assert.deepEqual([status, headers.get("cache-control")], [200, "max-age=31536000, immutable"], file);
      }
    }
  });

  it("serves an asset with no-cache if its URL has another digest or none", async () => {
    const script = (await listAssetPaths("rooms/a")).find((file) => file.endsWith("room.js"));
    const { body } = await fetchPath(script);
    for (const path of ["assets/@0123456789abcdef/room.js", "assets/room.js"]) {
      const response = await fetchPath(path);
      assert.deepEqual([response.headers.get("cache-control"), response.body], ["no-cache", body]);
    }
    for (const path of ["assets/@", "assets/@1/", "assets/@1/nothing.js"])
      assert.equal((await fetchPath(path)).status, 404);
  });

  it("is compressed only for a client that accepts gzip", async () => {
    const { body } = await fetchPath("assets/room.js", { "accept-encoding": "identity" });
    const encodings = { "br, gzip": "gzip", "gzip;q=0.5": "gzip", "br, gzip;q=0": null, identity: null };
    for (const [accepted, encoding] of Object.entries(encodings)) {
      const response = await fetchPath("assets/room.js", { "accept-encoding": accepted });
      assert.deepEqual([response.headers.get("content-encoding"), response.body], [encoding, body], accepted);
    }
  });
});
