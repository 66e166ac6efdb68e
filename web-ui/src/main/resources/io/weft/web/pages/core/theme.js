import { Store } from "./store.js";

const CHOICE = "weft.theme";
const system = matchMedia("(prefers-color-scheme: dark)");

/** The system's theme, until the user picks one. */
export const theme = new Store("light");

export function switchTheme() {
  localStorage.setItem(CHOICE, theme.value === "dark" ? "light" : "dark");
  apply();
}

function apply() {
  const chosen = localStorage.getItem(CHOICE) ?? (system.matches ? "dark" : "light");
  document.documentElement.dataset.theme = chosen;
  theme.set(chosen);
}

system.addEventListener("change", apply);
apply();
