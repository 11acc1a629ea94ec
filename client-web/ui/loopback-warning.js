import { createElement } from "./dom.js";

const LOOPBACK_PATTERN = /^(localhost|127\.[\d.]+|\[::1\])$/;

/** Returns a warning element if the page's host is a loopback address, which other devices cannot use; otherwise []. */
export function createLoopbackWarning() {
  if (!LOOPBACK_PATTERN.test(location.hostname)) return [];
  const advice = [
    "Only this computer can open it. For others, serve with ",
    createElement("code", {}, "--host 0.0.0.0"),
    " and come by the network address.",
  ];
  return [createElement("p", { class: "note small" }, ...advice)];
}
