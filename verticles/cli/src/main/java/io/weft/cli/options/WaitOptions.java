package io.weft.cli.options;

import io.weft.cli.client.Connection;
import io.weft.cli.client.RolloutWatch;
import io.weft.cli.terminal.Terminal;
import io.weft.protocol.report.SubmitReport;
import java.time.Duration;
import picocli.CommandLine.Option;

/** The options that say how long a command waits for a change to an app's services. */
public final class WaitOptions {
  @Option(
      names = "--timeout",
      paramLabel = "TIME",
      converter = Converters.Time.class,
      description = "How long to wait. The change goes on regardless. Default: 5m.")
  Duration timeout = Duration.ofMinutes(5);

  @Option(names = "--detach", description = "Do not wait.")
  public boolean detach;

  /** Prints the changes, and then waits for the rollout unless {@code --detach} is given. */
  public int await(Connection cluster, Terminal terminal, SubmitReport change)
      throws InterruptedException {
    change.changes().forEach(terminal::notice);
    if (!detach) {
      new RolloutWatch(cluster, terminal, change).await(timeout);
    }
    return 0;
  }
}
