// Draws docs/performance.svg from the tables of docs/performance.md. Usage: node tests/bench/chart.js
import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { projectPath } from "../support/project.js";

const LOOKS = { lagoon: "lagoon, the default look", paper: "paper" };

// In pixels.
const MARGIN = 20;
const PANEL = { width: 450, labelWidth: 84, maxBarWidth: 200, ratiosEnd: 406 };
const ROW = { height: 34, bar: 12 };

/** The chart draws its own background, because a site's theme can differ from the system's. */
const STYLE = `
  text { font: 12px system-ui, sans-serif; fill: #1f2933 }
  .title { font-size: 16px } .title, .strong { font-weight: 600 } .end { text-anchor: end }
  .card { fill: #fff } .pond { fill: #087ea4 } .other { fill: #b3bcc6 }
  @media (prefers-color-scheme: dark) {
    text { fill: #e4e9ee } .card { fill: #151b23 } .pond { fill: #45c4e8 } .other { fill: #5b6673 }
  }`;

const parseFirstNumber = (cell) => parseFloat(cell.replaceAll(",", ""));
const drawText = (x, y, label, className = "") => `<text x="${x}" y="${y}" class="${className}">${label}</text>`;
const drawBar = (x, y, width, className) => `<rect x="${x}" y="${y}" width="${width}" height="${ROW.bar}" class="${className}"/>`;

/** The first table under a heading, as rows of cells. The first row names the columns. */
function parseTable(markdown, heading) {
  const table = new RegExp(`^#+ ${heading}\\n[^]*?((^\\|.*\\n)+)`, "m").exec(markdown)?.[1];
  if (!table) throw new Error(`there is no table under "${heading}"`);
  const lines = table.trim().split("\n");
  return lines.filter((_, i) => i !== 1).map((line) => line.split("|").slice(1, -1).map((cell) => cell.trim()));
}

/** One panel per look, with pond's and the baseline's value per scene. `readRow` gets the row and the look's column index. */
function createPanels([columns, ...rows], readRow) {
  return Object.entries(LOOKS).map(([look, title]) => {
    const column = columns.indexOf(`\`${look}\``);
    return { title, scenes: rows.map((row) => ({ name: row[0], ...readRow(row, column) })) };
  });
}

function drawPanel({ title, scenes }, left, top, { maxValue, gain }) {
  const drawScene = ({ name, ratio, ...values }, i) => {
    const y = top + 12 + i * ROW.height;
    const bars = Object.entries(values).flatMap(([className, value], barIndex) => {
      const [x, barTop] = [left + PANEL.labelWidth, y + barIndex * (ROW.bar + 1)];
      const width = Math.max(1, Math.round((PANEL.maxBarWidth * parseFirstNumber(value)) / maxValue));
      return [drawBar(x, barTop, width, className), drawText(x + width + 5, barTop + 10, value)];
    });
    const ratioLabel = `${ratio.toFixed(ratio < 10 ? 1 : 0)}×`;
    return [drawText(left, y + 17, name), ...bars, drawText(left + PANEL.ratiosEnd, y + 17, ratioLabel, "strong end")];
  };
  return [drawText(left, top, title, "strong"), drawText(left + PANEL.ratiosEnd, top, gain, "end"), ...scenes.flatMap(drawScene)];
}

/** Draws one metric, with a panel per look. The panels share a scale, which starts at 0. */
function drawMeasure({ title, other, gain, panels }, top) {
  const maxValue = Math.max(...panels.flatMap(({ scenes }) => scenes.map((scene) => parseFirstNumber(scene.other))));
  const drawLegend = (x, className, label) => [drawBar(x, top - 11, ROW.bar, className), drawText(x + 18, top - 1, label)];
  return [
    drawText(MARGIN, top, title, "title"),
    ...drawLegend(MARGIN + PANEL.width, "pond", "pond"),
    ...drawLegend(MARGIN + PANEL.width + 70, "other", other),
    ...panels.flatMap((panel, i) => drawPanel(panel, MARGIN + i * PANEL.width, top + 28, { maxValue, gain })),
  ];
}

export function drawChart(markdown) {
  const bytes = createPanels(parseTable(markdown, "Bytes per frame"), (row, column) => {
    const [pond, other] = row.slice(column);
    return { pond, other, ratio: parseFirstNumber(other) / parseFirstNumber(pond) };
  });
  const ticks = createPanels(parseTable(markdown, "Tick time"), (row, column) => {
    const [, pond, ratio] = /^(\S+) \((.+)\)$/.exec(row[column]);
    return { pond, other: row[1], ratio: Number(ratio) };
  });

  let top = MARGIN + 14;
  const parts = [
    { title: "Bytes per frame, at 480×270", other: "x264, crf 23", gain: "fewer", panels: bytes },
    { title: "Microseconds per tick, at 480×270", other: "plain C++ loops and JPEG", gain: "faster", panels: ticks },
  ].flatMap((measure) => {
    const drawn = drawMeasure(measure, top);
    top += 76 + measure.panels[0].scenes.length * ROW.height;
    return drawn;
  });
  const size = `width="${2 * MARGIN + PANEL.width + PANEL.ratiosEnd}" height="${top - 26}"`;
  return `<svg xmlns="http://www.w3.org/2000/svg" ${size} viewBox="0 0 ${size.match(/\d+/g).join(" ")}" role="img">
<title>pond's bytes per frame against x264, and its tick time against plain loops and JPEG</title>
<style>${STYLE}
</style>
<rect ${size} rx="8" class="card"/>
${parts.join("\n")}
</svg>
`;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  writeFileSync(projectPath("docs/performance.svg"), drawChart(readFileSync(projectPath("docs/performance.md"), "utf8")));
}
