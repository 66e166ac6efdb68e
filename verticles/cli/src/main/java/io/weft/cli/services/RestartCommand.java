package io.weft.cli.services;

import io.weft.api.Refusal;
import io.weft.cli.client.Connection;
import io.weft.cli.options.Subcommand;
import io.weft.cli.options.WaitOptions;
import io.weft.cli.terminal.Terminal;
import io.weft.server.Teardown;
import java.io.IOException;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "restart",
    sortOptions = false,
    description =
        "Replace an app's instances in turn, as an update does. They get the latest secrets.")
public final class RestartCommand implements Subcommand {
  @Parameters(index = "0", paramLabel = "APP", description = APP)
  String app;

  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "SERVICE",
      description = "Only this service. Default: all.")
  @Nullable String service;

  @Option(
      names = "--pull",
      description = "Resolve the images' tags anew, and run what they name now.")
  boolean pull;

  @Mixin WaitOptions waitOptions;

  @Override
  public int run(Terminal terminal, Teardown teardown) throws IOException, InterruptedException {
    if (service != null && service.isBlank()) {
      throw Refusal.invalid("the service's name is empty; leave it out to restart all services");
    }
    Connection cluster = Connection.open(terminal);
    String idempotencyKey = UUID.randomUUID().toString();
    return waitOptions.await(
        cluster,
        terminal,
        cluster.call(api -> api.specs().restart(app, service, pull, idempotencyKey)));
  }
}
