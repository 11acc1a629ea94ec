/** The smallest sample that is not below `fraction` of the others. */
export const percentile = (samples, fraction) => [...samples].sort((a, b) => a - b)[Math.ceil(fraction * (samples.length - 1))];

/** Prints Markdown. Each row is an object, whose keys are the headings. */
export function printTable(rows) {
  const headings = Object.keys(rows[0]);
  const formatCell = (value) => (typeof value === "number" ? Number(value.toPrecision(value >= 1000 ? 5 : 3)) : value);
  const lines = [headings, headings.map(() => "---"), ...rows.map((row) => Object.values(row).map(formatCell))];
  console.log(`${lines.map((line) => `| ${line.join(" | ")} |`).join("\n")}\n`);
}

/** Resolves to the median duration of `runCount` calls of `operation`, in milliseconds. */
export async function medianMs(runCount, operation) {
  const samples = [];
  for (let run = 0; run < runCount; run++) {
    const start = performance.now();
    await operation(run);
    samples.push(performance.now() - start);
  }
  return percentile(samples, 0.5);
}
