import { render } from "preact";
import { html } from "./core/html.js";
import { useStore } from "./core/store.js";
import { resume, session } from "./core/session.js";
import { Shell } from "./parts/shell.js";
import { SignIn } from "./views/sign-in.js";

function Root() {
  const { signedIn, problem } = useStore(session);
  return signedIn ? html`<${Shell} />` : html`<${SignIn} problem=${problem} />`;
}

// A link that is pasted into an open tab changes only the fragment.
addEventListener("hashchange", resume);
await resume();
render(html`<${Root} />`, document.body);
