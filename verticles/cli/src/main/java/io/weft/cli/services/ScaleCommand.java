package io.weft.cli.services;

import io.weft.api.Refusal;
import io.weft.api.ServiceSpec;
import io.weft.cli.client.Connection;
import io.weft.cli.completion.Candidates;
import io.weft.cli.completion.Completes;
import io.weft.cli.options.Subcommand;
import io.weft.cli.options.WaitOptions;
import io.weft.cli.terminal.Terminal;
import io.weft.server.Teardown;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "scale",
    sortOptions = false,
    description = "Set a service's number of instances, and wait until it has them.")
public final class ScaleCommand implements Subcommand {
  @Parameters(index = "0", paramLabel = "APP", description = APP)
  String app;

  @Parameters(
      index = "1",
      paramLabel = "N",
      description = "How many instances. With 0, the app and its shared data stay.")
  int instances;

  @Completes(Candidates.TASKS)
  @Option(
      names = "--service",
      paramLabel = "NAME",
      description = "Which service, if the app has several.")
  @Nullable String service;

  @Mixin WaitOptions waitOptions;

  @Override
  public int run(Terminal terminal, Teardown teardown) throws IOException, InterruptedException {
    if (instances < 0 || instances > ServiceSpec.MAX_INSTANCES) {
      throw Refusal.invalid("a service has 0 to " + ServiceSpec.MAX_INSTANCES + " instances");
    }
    Connection cluster = Connection.open(terminal);
    return waitOptions.await(
        cluster, terminal, cluster.call(api -> api.scale(app, service, instances)));
  }
}
