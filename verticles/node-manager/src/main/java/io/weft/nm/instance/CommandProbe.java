package io.weft.nm.instance;

import io.vertx.core.Future;
import io.weft.api.Durations;
import io.weft.api.HealthCheck;
import io.weft.api.Serving;
import io.weft.nm.launch.ContainerExec;
import java.util.Objects;

/** A check that runs a command inside its container, and passes if that exits with 0. */
record CommandProbe(HealthCheck check, ContainerExec exec) implements Prober.Probe {
  private static final int SHOWN_CHARACTERS = 300;

  /**
   * Returns rules that may be stored. A command's arguments may hold secrets, so only its program
   * is kept.
   */
  static Serving withoutArguments(Serving rules) {
    HealthCheck check = rules.check();
    return check == null || !check.runsCommand()
        ? rules
        : rules.withCheck(
            new HealthCheck(
                "",
                null,
                check.every(),
                check.timeout(),
                check.failures(),
                check.command().subList(0, 1)));
  }

  @Override
  public Future<?> run() {
    return exec.runCheck(check.timeout())
        .compose(
            result ->
                Objects.equals(result.code(), 0)
                    ? Future.succeededFuture()
                    : Future.failedFuture(describe(result)));
  }

  @Override
  public void cancel() {
    exec.close();
  }

  private String describe(ContainerExec.Result result) {
    String output = result.output().replaceAll("[\\s\\p{Cc}]+", " ").strip();
    int surplus = output.codePointCount(0, output.length()) - SHOWN_CHARACTERS;
    String shown =
        surplus > 0 ? "..." + output.substring(output.offsetByCodePoints(0, surplus)) : output;
    return check.command().get(0)
        + (result.code() == null
            ? " did not end within " + Durations.format(check.timeout())
            : " exited with code " + result.code())
        + (shown.isEmpty() ? "" : ": " + shown);
  }
}
