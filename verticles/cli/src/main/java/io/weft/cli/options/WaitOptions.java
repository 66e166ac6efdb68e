package io.weft.cli.options;

import static java.util.Objects.requireNonNullElse;

import io.weft.cli.client.Connection;
import io.weft.cli.client.RolloutWatch;
import io.weft.cli.terminal.Terminal;
import io.weft.protocol.report.SubmitReport;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say how long a command waits for a change to an app's services. */
public final class WaitOptions {
  private static final Duration DEFAULT_TIMEOUT = Duration.ofMinutes(5);

  @Option(
      names = "--timeout",
      paramLabel = "TIME",
      converter = Converters.Time.class,
      description =
          "How long to wait. The change goes on regardless. Default: 5m, besides the time of pulls.")
  @Nullable Duration timeout;

  @Option(names = "--detach", description = "Do not wait.")
  public boolean detach;

  /** Prints the changes, and then waits for the rollout unless {@code --detach} is given. */
  public int await(Connection cluster, Terminal terminal, SubmitReport change)
      throws InterruptedException {
    change.changes().forEach(terminal::notice);
    change.notes().forEach(terminal::notice);
    if (!detach) {
      new RolloutWatch(cluster, terminal, change)
          .await(requireNonNullElse(timeout, DEFAULT_TIMEOUT), timeout != null);
    }
    return 0;
  }
}
