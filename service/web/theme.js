// The light and the dark theme. The system's setting holds until the user chooses one.

import { byId, element } from "./dom.js";

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const isDark = () => (localStorage.getItem("theme") ?? (prefersDark.matches ? "dark" : "light")) === "dark";

function apply() {
  document.documentElement.style.colorScheme = isDark() ? "dark" : "light";
  byId("theme").textContent = isDark() ? "Light" : "Dark";
  byId("theme").ariaLabel = `${byId("theme").textContent} theme`;
  document.dispatchEvent(new Event("theme"));
}

// Resolves a CSS colour for a canvas, which knows neither variables nor themes.
export function resolved(colour) {
  const probe = document.body.appendChild(element("i"));
  probe.style.color = colour;
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}

byId("theme").onclick = () => {
  localStorage.setItem("theme", isDark() ? "light" : "dark");
  apply();
};
prefersDark.onchange = apply;
apply();
