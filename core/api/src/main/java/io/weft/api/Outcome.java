package io.weft.api;

/**
 * How an app ended.
 *
 * @param state a final state
 * @param exitCode the exit code of {@code weft run} and {@code weft wait}
 * @param message the reason for people, or the result in a few words
 */
public record Outcome(AppState state, int exitCode, String message) {
  public Outcome {
    Checks.require(state.isFinal(), state + " is not a final state");
    Checks.range("the exit code", exitCode, 0, 255);
    Checks.require(
        (state == AppState.SUCCEEDED) == (exitCode == 0), "only success has the exit code 0");
    message = Messages.truncate(message);
  }

  public static Outcome succeeded() {
    return succeeded("");
  }

  public static Outcome succeeded(String message) {
    return new Outcome(AppState.SUCCEEDED, 0, message);
  }

  public static Outcome failed(int exitCode, String message) {
    return new Outcome(AppState.FAILED, exitCode, message);
  }
}
