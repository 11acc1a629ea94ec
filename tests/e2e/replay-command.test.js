import assert from "node:assert/strict";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { renderLogFrames, runAndGetStdout, parsePgmFrames, runPond, spawnProcess, getMaxDifference } from "../support/subprocess.js";
import { findLook, POND_BINARY, projectPath } from "../support/project.js";
import { createTempDirectory } from "../support/server.js";
import { waitUntil } from "../support/wait-until.js";

const formatLog = (...lines) =>
  [{ format: "pond-log", version: 1, width: 45, height: 31, look: "retro" }, ...lines]
    .map((line) => `${JSON.stringify(line)}\n`)
    .join("");

const SHORT_LOG = formatLog(
  { tick: 0, type: "island", x: 5, y: 5 },
  { tick: 2, type: "splash", x: 22, y: 15 },
  { tick: 59, type: "end" },
);
const ENDLESS_LOG = formatLog({ tick: 0, type: "rain", on: true }, { tick: 1e12, type: "end" });
const RECORDED_LOG = readFileSync(projectPath("tests/logs/version-1/log.jsonl"), "utf8");

const runReplay = (input, args = [], options = {}) => runPond(["replay", "-", ...args], { input, ...options });

describe("pond replay", () => {
  test("prints a summary", async () => {
    const file = join(createTempDirectory(), "my lög.jsonl");
    writeFileSync(file, SHORT_LOG);
    const summary = String(await runAndGetStdout(POND_BINARY, ["replay", file]));
    assert.match(summary, /my lög\.jsonl: 45x31, 60 ticks \(0:01\), 2 commands\n.*tick 59 has hash [0-9a-f]{16}\n$/);
  });

  test("--pgm writes only frames to stdout: all 60, or those selected by --from, --to and --fps", async () => {
    const { stdout, stderr } = await runReplay(SHORT_LOG, ["--pgm"]);
    const allFrames = parsePgmFrames(stdout);
    assert.deepEqual(allFrames.map(({ tick }) => tick), [...Array(60).keys()]);
    assert.deepEqual(stdout.subarray(-45 * 31), allFrames[59].shade);
    assert.match(stderr, /60 ticks/);

    const selection = await runReplay(SHORT_LOG, ["--pgm", "--from", "0.5s", "--to", "36", "--fps", "20"]);
    assert.deepEqual(parsePgmFrames(selection.stdout), [allFrames[30], allFrames[33], allFrames[36]]);
  });

  test("--verify passes a recording, names the tick of a changed one, and fails without hashes", async () => {
    assert.match(String((await runReplay(RECORDED_LOG, ["--verify"])).stdout), /verified \d+ hashes/);

    const changed = await runReplay(RECORDED_LOG.replace('"rate":40', '"rate":41'), ["--verify"]);
    assert.equal(changed.status, 1);
    assert.match(changed.stderr, /^pond: standard input:\d+: tick \d+ differs/);

    const unhashed = await runReplay(SHORT_LOG, ["--verify"]);
    assert.deepEqual([unhashed.status, String(unhashed.stdout)], [1, ""]);
    assert.match(unhashed.stderr, /no hash lines/);
  });

  test("skips a truncated last line with a warning, and exits with 1 for an invalid line or a missing file", async () => {
    const truncated = await runReplay(SHORT_LOG.slice(0, -5));
    assert.deepEqual([truncated.status, truncated.stderr], [0, "pond: standard input:4: the last line is truncated, so it was not played\n"]);
    assert.match(String(truncated.stdout), /2 commands/);

    const invalid = await runReplay(SHORT_LOG.replace('"x":22', '"x":45'));
    assert.deepEqual([invalid.status, invalid.stderr], [1, "pond: standard input:3: x must be at least 0 and below 45, got 45\n"]);

    const missing = await runPond(["replay", "nowhere.jsonl"]);
    assert.deepEqual([missing.status, missing.stderr], [1, "pond: nowhere.jsonl: No such file or directory\n"]);
  });

  test("exits with 0 and no message when stdout is closed", async () => {
    const { child, ended } = spawnProcess(POND_BINARY, ["replay", "-", "--pgm"], { input: ENDLESS_LOG });
    await once(child.stdout, "data");
    child.stdout.destroy();
    const { status, stderr } = await ended;
    assert.deepEqual([status, stderr], [0, ""]);
  });

  test("exits with 2 and the cause for invalid flags", async () => {
    const cases = [
      [["--from", "9", "--to", "8", "--pgm"], /before --from/],
      [["--at", "1.5"], /must be a tick, or a time/],
      [["--at", "1:30"], /must be a tick, or a time/],
      [["--from", "9"], /need --output or --pgm/],
      [["-o", "shot.png"], /--at, or number the files/],
      [["-o", "film"], /needs an extension/],
      [["-o", "a.mp4", "--pgm"], /excludes/],
      [["-o", "a.mp4", "--fps", "0"], /--fps/],
    ];
    for (const [args, message] of cases) {
      const { status, stderr } = await runReplay(SHORT_LOG, args, { cwd: createTempDirectory() });
      assert.equal(status, 2, args.join(" "));
      assert.match(stderr, message);
    }
  });

  test("shows progress on a terminal", async () => {
    const cwd = createTempDirectory();
    writeFileSync(join(cwd, "long.jsonl"), ENDLESS_LOG);
    const terminal = spawnProcess("script", ["-qefc", 'exec "$POND" replay long.jsonl', "/dev/null"], { cwd, env: { POND: POND_BINARY } });
    try {
      await waitUntil(() => /tick \d+ of 1000000000000, 0%, [\d:]+ left/.test(terminal.output()));
    } finally {
      terminal.child.kill();
      await terminal.ended;
    }
  });
});

describe("pond replay --output", () => {
  const probeVideo = async (file) => {
    const json = await runAndGetStdout("ffprobe", ["-v", "error", "-count_frames", "-show_streams", "-of", "json", file]);
    const [video] = JSON.parse(json).streams;
    return `${video.codec_name} ${video.width}x${video.height} ${video.nb_read_frames}`;
  };
  const decodeToRgb = (file) => runAndGetStdout("ffmpeg", ["-i", file, "-frames:v", "1", "-f", "rawvideo", "-pix_fmt", "rgb24", "-"]);
  const parseHexColor = (color) => Buffer.from(color.slice(1), "hex");
  const { palette, island, rest } = findLook("retro");

  test("a PNG shows its tick in the look's palette", async () => {
    const file = join(createTempDirectory(), "shot.PNG");
    assert.equal((await runReplay(SHORT_LOG, ["--at", "12", "--scale", "3", "-o", file])).status, 0);
    assert.equal(await probeVideo(file), "png 135x93 1");

    const { shade } = (await renderLogFrames(SHORT_LOG))[12];
    const expected = Array.from({ length: 135 * 93 }, (_, i) => {
      const [x, y] = [Math.floor((i % 135) / 3), Math.floor(i / 135 / 3)];
      return parseHexColor(Math.hypot(x - 5, y - 5) <= 2 ? island : palette[shade[y * 45 + x]]);
    });
    assert.equal(getMaxDifference(await decodeToRgb(file), Buffer.concat(expected)), 0);
  });

  test("numbered images are named by tick, and their directory is created", async () => {
    const directory = join(createTempDirectory(), "new");
    await runReplay(SHORT_LOG, ["--from", "57", "--to", "1h", "-o", join(directory, "t%03d.jpg")]);
    assert.deepEqual(readdirSync(directory), ["t057.jpg", "t058.jpg", "t059.jpg"]);
    assert.equal(await probeVideo(join(directory, "t059.jpg")), "mjpeg 180x124 1");
  });

  for (const [extension, expected] of [
    ["mp4", "h264 136x94 30"],
    ["webm", "vp9 136x94 30"],
    ["gif", "gif 135x93 15"],
  ]) {
    test(`the extension ${extension} selects the format, with an odd width and shell metacharacters in the name`, async () => {
      const cwd = createTempDirectory();
      const name = `-a:b $(c) 'd'.${extension}`;
      const { status, stderr } = await runReplay(SHORT_LOG, ["--from", "1", "--to", "30", "--width", "135", `--output=${name}`], { cwd });
      assert.deepEqual([status, stderr, readdirSync(cwd)], [0, "", [name]]);
      assert.equal(await probeVideo(join(cwd, name)), expected);
      const lastPixel = (await decodeToRgb(join(cwd, name))).subarray(-3);
      assert.ok(getMaxDifference(lastPixel, parseHexColor(palette[rest])) <= 4, `flat water is ${lastPixel.toString("hex")}`);
    });
  }

  test("a file that exists is kept, unless --force is given and the export succeeds", async () => {
    for (const name of ["old.mp4", "old.png"]) {
      const file = join(createTempDirectory(), name);
      writeFileSync(file, "original");
      assert.match((await runReplay(SHORT_LOG, ["--at", "5", "-o", file])).stderr, /exists; add --force/);
      assert.match((await runReplay(SHORT_LOG, ["--at", "60", "-o", file, "--force"])).stderr, /the log ends at tick 59/);
      assert.equal(readFileSync(file, "utf8"), "original");
      await runReplay(SHORT_LOG, ["--at", "5", "-o", file, "--force"]);
      assert.match(await probeVideo(file), /180x124 1$/);
    }
  });

  test("a failed export reports the cause and leaves no file", async () => {
    const cwd = createTempDirectory();
    const cases = [
      [SHORT_LOG, "a.mp4", /needs ffmpeg, which is not on the PATH/, { PATH: cwd }],
      [SHORT_LOG, "a.nonsense", /ffmpeg could not write a\.nonsense/],
      [SHORT_LOG.replace('"end"', '"and"'), "a.mp4", /standard input:4: type must be/],
    ];
    for (const [log, name, message, env] of cases) {
      const { status, stderr } = await runReplay(log, ["-o", name], { cwd, env });
      assert.match(stderr, message);
      assert.deepEqual([status, readdirSync(cwd)], [1, []]);
    }
  });

  test("an export interrupted by SIGINT exits with 1 and leaves no file", async () => {
    const cwd = createTempDirectory();
    const { child, ended } = spawnProcess(POND_BINARY, ["replay", "-", "-o", "a.mp4"], { input: ENDLESS_LOG, cwd });
    await waitUntil(() => readdirSync(cwd).some((name) => readFileSync(join(cwd, name)).length > 0));
    child.kill("SIGINT");
    assert.deepEqual([(await ended).status, readdirSync(cwd)], [1, []]);
  });
});
