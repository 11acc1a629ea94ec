/** @import { WallLayout } from "../../net/messages.js" */
import { runWithErrorDialog } from "../../ui/dialogs.js";
import { addClickHandler, getElement } from "../../ui/dom.js";
import { saveFile } from "../../ui/save-file.js";

/**
 * Sets up the Export and Import buttons.
 * @param {() => {name: string, layout: WallLayout}} getCurrent
 * @param {(file: File) => Promise<void>} importFile
 */
export function initImportExport(getCurrent, importFile) {
  addClickHandler("export", () => {
    const { name, layout } = getCurrent();
    const text = `${JSON.stringify({ ...layout, show: "water" }, null, 2)}\n`;
    saveFile(`${name}.wall.json`, new Blob([text], { type: "application/json" }));
  });

  const picker = getElement("layout-file", HTMLInputElement);
  addClickHandler("import", () => picker.click());
  picker.addEventListener("change", async () => {
    const [file] = picker.files ?? [];
    if (file) await runWithErrorDialog("This layout cannot be used", () => importFile(file));
    picker.value = ""; // so that selecting the same file again fires "change"
  });
}
