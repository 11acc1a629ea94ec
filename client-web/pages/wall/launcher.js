import { buildUrl } from "../../app-context.js";

/**
 * Returns an HTML file that polls the server and then navigates to `url`. Without it, a browser that starts before the
 * server stays on its error page. The probe is an image, because a local file may load one from any origin, and a
 * proxy's error page fails to load as one.
 * @param {string} url the screen's URL
 */
export function createLauncher(url) {
  const toLiteral = (/** @type {string} */ text) => JSON.stringify(text).replaceAll("<", "\\u003c");
  const html = `<!doctype html>
<meta charset="utf-8">
<title>pond</title>
<body style="margin: 45vh 0 0; background: #000; color: #888; font: 3vmin sans-serif; text-align: center; cursor: none">
Waiting for the pond…
<script>
  const screenUrl = ${toLiteral(url)};
  const probeUrl = ${toLiteral(buildUrl("assets/favicon.svg"))};
  const probe = new Image();
  probe.onload = () => {
    clearInterval(timer);
    location.replace(screenUrl);
  };
  const sendProbe = () => (probe.src = probeUrl + "?" + Date.now());
  const timer = setInterval(sendProbe, 3000);
  sendProbe();
</script>
`;
  return new Blob([html], { type: "text/html" });
}
