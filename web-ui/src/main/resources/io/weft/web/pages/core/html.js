import { h } from "preact";
import htm from "htm";

/** Builds elements. Whatever is put into it stays text, since nothing here ever parses markup. */
export const html = htm.bind(h);
