package io.weft.cli.services;

import static java.util.Objects.requireNonNullElse;

import io.weft.cli.client.Connection;
import io.weft.cli.options.Converters;
import io.weft.cli.options.Subcommand;
import io.weft.cli.terminal.Terminal;
import io.weft.protocol.bus.InstanceReply;
import io.weft.protocol.bus.InstanceRequest;
import io.weft.server.Teardown;
import java.io.IOException;
import java.time.Duration;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "bus",
    description = "Try a service through its event bus.",
    subcommands = {BusCommand.Request.class, BusCommand.Publish.class, BusCommand.Listen.class})
public final class BusCommand {
  /** The parameters that all three commands begin with. */
  abstract static class Addressed implements Subcommand {
    @Parameters(index = "0", paramLabel = "APP", description = APP)
    String app;

    @Parameters(index = "1", paramLabel = "ADDRESS", description = "An address on the app's bus.")
    String address;
  }

  /** The parameters of the two commands that send a message. */
  abstract static class Sending extends Addressed {
    @Parameters(index = "2", paramLabel = "BODY", description = "The message.")
    String body;

    @Option(
        names = "--json",
        description = "Send it as a JsonObject, JsonArray or number, and not as a String.")
    boolean json;
  }

  @Command(name = "request", description = "Send a message to one consumer, and print the reply.")
  static final class Request extends Sending {
    @Option(
        names = "--timeout",
        paramLabel = "TIME",
        converter = Converters.Time.class,
        description = "How long the reply may take. Default: 30s.")
    Duration timeout = Duration.ofSeconds(30);

    @Override
    public int run(Terminal terminal, Teardown teardown) throws IOException {
      InstanceRequest.Request message =
          new InstanceRequest.Request(address, body, json, timeout.toMillis());
      InstanceReply reply = Connection.open(terminal).call(api -> api.request(app, message));
      terminal.result(requireNonNullElse(reply.text(), ""));
      return 0;
    }
  }

  @Command(name = "publish", description = "Send a message to every consumer.")
  static final class Publish extends Sending {
    @Override
    public int run(Terminal terminal, Teardown teardown) throws IOException {
      InstanceRequest.Publish message = new InstanceRequest.Publish(address, body, json);
      Connection.open(terminal).call(api -> api.publish(app, message));
      return 0;
    }
  }

  @Command(
      name = "listen",
      description = "Print a copy of each message to an address. Its consumers still get theirs.")
  static final class Listen extends Addressed {
    @Option(
        names = {"-n", "--count"},
        paramLabel = "N",
        description = "Exit after so many messages.")
    long count = Long.MAX_VALUE;

    @Override
    public int run(Terminal terminal, Teardown teardown) throws IOException, InterruptedException {
      terminal.watchReader(teardown);
      new BusTap(Connection.open(terminal), terminal, app, address).print(count);
      return 0;
    }
  }
}
