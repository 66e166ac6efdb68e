import { h } from "preact";
import htm from "htm";

/** Builds elements. Interpolated values stay text, because nothing here ever parses markup. */
export const html = htm.bind(h);
