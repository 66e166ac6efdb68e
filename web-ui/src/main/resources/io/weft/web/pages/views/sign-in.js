import { html } from "../core/html.js";
import { signIn } from "../core/session.js";
import { Field, Problem, useWork } from "../parts/action.js";

/** @param {{problem: string}} props why the last session ended */
export function SignIn(props) {
  const { busy, problem, submit } = useWork((fields) => signIn(String(fields.get("token")).trim()));
  return html`
    <form class="card sign-in" onSubmit=${submit}>
      <img src="/ui/icon.svg" alt="" />
      <h1>Sign in to Weft</h1>
      <p>Run <code>weft ui</code> and open the link that it prints, or paste a token.</p>
      <${Field} label="Token" name="token" type="password" required autofocus />
      <${Problem} text=${problem || props.problem} />
      <button class="primary" disabled=${busy}>Sign in</button>
    </form>
  `;
}
