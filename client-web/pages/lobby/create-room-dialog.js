/** @import { Scene } from "../../scenes.js" */
import { enterNewRoom, ownership } from "../../app-context.js";
import { buildAssetUrl } from "../../asset-url.js";
import { RETRO_PRESET, computeDefaultDamping } from "../../net/urls.js";
import { generateRoomName } from "../../room-names.js";
import { SCENES } from "../../scenes.js";
import { formatError, makeClosable, runWithErrorDialog } from "../../ui/dialogs.js";
import { createButton, createElement, createSvgElement, getElement, getRadioGroup } from "../../ui/dom.js";

/** Cell count for the "This window" size, equal to that of the default pond. */
const DEFAULT_CELLS = 480 * 270;

/** Sets up the New pond dialog and the scene cards. */
export function initRoomCreation() {
  getElement("scenes", HTMLElement).append(...SCENES.map((scene) => createElement("li", {}, createSceneCard(scene))));

  const dialog = makeClosable(getElement("new-dialog", HTMLDialogElement));
  for (const button of document.querySelectorAll("[data-starts-pond]")) {
    button.addEventListener("click", () => dialog.showModal());
  }

  const form = getElement("new-pond", HTMLFormElement);
  const submit = getElement("create", HTMLButtonElement);
  const getSize = initSizeFields(form);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const name = getElement("new-name", HTMLInputElement).value.trim().replace(/\s+/g, "-") || undefined;
    const [look, visibility] = [getRadioGroup(form, "look").value, getRadioGroup(form, "visibility").value];
    const { width, height } = getSize();
    const isPreset = look === "retro" && width === RETRO_PRESET.width && height === RETRO_PRESET.height;
    const damping = isPreset ? RETRO_PRESET.damping : computeDefaultDamping(Math.max(width, height));

    submit.disabled = true;
    try {
      const setup = { name, width, height, look, damping, visibility };
      enterNewRoom(await ownership.createRoom(setup, { defaultName: generateRoomName("pond") }));
      dialog.close();
    } catch (error) {
      getElement("new-error", HTMLElement).textContent = formatError(error);
    }
    submit.disabled = false;
  });
}

/** @param {Scene} scene */
function createSceneCard({ name, title, caption }) {
  const picture = createSvgElement("svg", { "aria-hidden": "true", viewBox: "0 0 160 90" });
  picture.append(createSvgElement("use", { href: buildAssetUrl(`scenes/pictures.svg#${name}`) }));

  async function startScene() {
    card.disabled = true;
    const createRoom = () => ownership.createRoom({ scene: name }, { defaultName: generateRoomName(name) });
    await runWithErrorDialog("The pond was not made", async () => enterNewRoom(await createRoom()));
    card.disabled = false;
  }
  const labels = [createElement("strong", {}, title), createElement("span", { class: "note" }, caption)];
  const card = createButton(
    { class: "card" },
    startScene,
    createElement("span", { class: "picture" }, picture),
    ...labels,
  );
  return card;
}

/**
 * Keeps the size preset and the width and height fields consistent. Returns a getter of the size, in cells.
 * @param {HTMLFormElement} form
 * @returns {() => {width: number, height: number}}
 */
function initSizeFields(form) {
  const preset = getElement("new-size", HTMLSelectElement);
  const [width, height] = [getElement("new-width", HTMLInputElement), getElement("new-height", HTMLInputElement)];
  let hasCustomSize = false;

  function applyPreset() {
    const scale = Math.sqrt(DEFAULT_CELLS / (innerWidth * innerHeight));
    const fitted = [innerWidth, innerHeight].map((side) => String(Math.round(side * scale)));
    if (preset.value !== "custom")
      [width.value, height.value] = preset.value === "window" ? fitted : preset.value.split("x");
  }

  form.addEventListener("input", ({ target }) => {
    if (target === width || target === height) preset.value = "custom";
    hasCustomSize ||= target === width || target === height || target === preset;
    if (!hasCustomSize) preset.value = getRadioGroup(form, "look").value === "retro" ? "200x200" : "480x270";
    applyPreset();
  });
  return () => ({ width: width.valueAsNumber, height: height.valueAsNumber });
}
