import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { deflateSync } from "node:zlib";
import { FrameError } from "../../client-web/codec/frame-error.js";
import { Decoder } from "../../client-web/codec/decoder.js";
import { crc32 } from "../../client-web/codec/frame.js";
import { LOOKS } from "../support/project.js";
import { seededRandom } from "../support/random.js";
import { VALID_VECTOR_FILES, fromHex, readKeyAndDeltas, getFrameKind, readVectors } from "../support/vectors.js";

const summarizePicture = ({ tick, still, shade, mask }) => [tick, still, crc32(shade) >>> 0, crc32(mask) >>> 0];
const getExpectedSummary = (line) => [line.tick, line.still, line.shade_crc32, line.islands_crc32];
const concatenateFrames = (lines) => new Uint8Array(Buffer.concat(lines.map(({ bytes }) => bytes)));

async function createDecoderAfter(frames) {
  const decoder = new Decoder(LOOKS);
  for (const frame of frames) await decoder.decode(frame);
  return decoder;
}

const assertRejects = (decoder, frame) => assert.rejects(async () => decoder.decode(frame), FrameError);

/** Wraps a body in a valid envelope, so that corruption in it passes the checksum. */
function serializeFrame(type, body) {
  const encodeVarint = (n) => (n < 128 ? [n] : [(n & 127) | 128, ...encodeVarint(n >> 7)]);
  const frame = Uint8Array.from([type, ...encodeVarint(body.length), ...body, 0, 0, 0, 0]);
  new DataView(frame.buffer).setInt32(frame.length - 4, crc32(frame, 0, frame.length - 4), true);
  return frame;
}

const getBody = (frame) => frame.slice(frame.findIndex((byte, i) => i > 0 && byte < 128) + 1, -4);

describe("the decoder, on golden vectors", () => {
  for (const name of VALID_VECTOR_FILES) {
    const lines = readVectors(name);

    it(`reproduces every picture of ${name}`, async () => {
      const decoder = new Decoder(LOOKS);
      for (const line of lines) {
        await decoder.decode(line.bytes);
        assert.deepEqual(summarizePicture(decoder.picture), getExpectedSummary(line));
      }
    });

    it(`decodes all of ${name} as one message`, async () => {
      const decoder = await createDecoderAfter([concatenateFrames(lines)]);
      assert.deepEqual(summarizePicture(decoder.picture), getExpectedSummary(lines.at(-1)));
    });
  }

  for (const { why, after, bytes } of readVectors("refused.jsonl")) {
    it(`rejects: ${why}`, async () => assertRejects(await createDecoderAfter(after.map(fromHex)), bytes));
  }
});

describe("the decoder, on corrupt input", () => {
  const lines = readKeyAndDeltas(1);
  const [key, delta] = lines.map(({ bytes }) => bytes);

  it("rejects a frame truncated at any byte, or with any bit flipped", async () => {
    for (let length = 0; length < delta.length; length++) {
      await assertRejects(await createDecoderAfter([key]), delta.slice(0, length));
    }
    for (let bit = 0; bit < 8 * delta.length; bit++) {
      const flipped = delta.map((byte, i) => (i === bit >> 3 ? byte ^ (1 << (bit & 7)) : byte));
      await assertRejects(await createDecoderAfter([key]), flipped);
    }
  });

  it("rejects valid deltas after an invalid frame, until a key frame", async () => {
    const decoder = await createDecoderAfter([key]);
    await assertRejects(decoder, delta.slice(0, -1));
    await assertRejects(decoder, delta);
    await decoder.decode(concatenateFrames(lines));
    assert.deepEqual(summarizePicture(decoder.picture), getExpectedSummary(lines[1]));
  });

  it("accepts a whole picture only if it inflates to exactly its size", async () => {
    const twoCellsAt3And4 = [7, 16, 0, 16, 0, 3, 0, 4, 0, 2, 0, 1, 0, 1];
    const whole = (bytes) => serializeFrame(2, [...twoCellsAt3And4, ...deflateSync(Uint8Array.from(bytes))]);

    const { picture } = await createDecoderAfter([whole([200, 232, 0, 1])]);
    assert.deepEqual([picture.view.x, picture.view.y, ...picture.shade, ...picture.mask], [3, 4, 200, 232, 0, 1]);
    for (const bytes of [[200, 232, 0], [200, 232, 0, 2], new Uint8Array(1 << 20)]) {
      await assertRejects(new Decoder(LOOKS), whole(bytes));
    }
  });

  for (const name of VALID_VECTOR_FILES) {
    it(`rejects or safely decodes random corruption of ${name} with a valid checksum`, async () => {
      const frames = readVectors(name).map(({ bytes }) => bytes);
      const random = seededRandom(frames.length);
      const randomInt = (limit) => Math.floor(random() * limit);
      const results = new Set();

      for (let iteration = 0; iteration < 300; iteration++) {
        // Key frames and whole pictures are few, so they get half of the iterations.
        const isCandidate = (frame) => iteration % 2 === 0 || getFrameKind(frame) !== "delta";
        const candidates = frames.filter(isCandidate);
        const target = candidates[randomInt(candidates.length)];
        const decoder = await createDecoderAfter(frames.slice(0, frames.indexOf(target)));
        const body = getBody(target);
        for (let flips = 1 + randomInt(3); flips > 0; flips--) body[randomInt(body.length)] ^= 1 << randomInt(8);

        try {
          await decoder.decode(serializeFrame(target[0], body));
        } catch (error) {
          assert.ok(error instanceof FrameError, error);
          results.add("rejected");
          continue;
        }
        const { view, shade, mask } = decoder.picture;
        assert.equal(shade.length, view.width * view.height);
        assert.ok(mask.length === shade.length && mask.every((flag) => flag <= 1));
        results.add("accepted");
      }
      assert.equal(results.size, 2);
    });
  }
});
