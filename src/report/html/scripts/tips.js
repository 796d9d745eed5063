// The tooltip. A page's scripts are joined into one module, and this one is on every page.
/* exported byId, showTip */

/** @type {(id: string) => HTMLElement} */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * Shows `text` near a point of the window, or hides the tooltip if there is no text.
 * @param {string} text
 * @param {{clientX: number, clientY: number}} point
 */
function showTip(text, { clientX, clientY }) {
  const [tip, offset, margin] = [byId("tip"), 14, 8];
  tip.textContent = text;
  tip.hidden = !text;
  const right = document.documentElement.clientWidth - margin;
  const fitsBelow = clientY + offset + tip.offsetHeight < innerHeight;
  tip.style.left = `${Math.max(margin, Math.min(clientX + offset, right - tip.offsetWidth))}px`;
  tip.style.top = `${fitsBelow ? clientY + offset : clientY - offset - tip.offsetHeight}px`;
}

// A finger cannot hover, so a tap shows the title that a mouse would.
addEventListener("pointerup", (event) => {
  const { pointerType, target } = event;
  if (pointerType === "mouse" || !(target instanceof Element)) return;
  showTip(target.closest("[title]:not(button)")?.getAttribute("title") ?? "", event);
}, { capture: true });
addEventListener("scroll", () => (byId("tip").hidden = true));
