package io.weft.cli.apps;

import io.weft.api.Refusal;
import io.weft.cli.client.Connection;
import io.weft.cli.client.SessionClient;
import io.weft.cli.options.Subcommand;
import io.weft.cli.terminal.RawTerminal;
import io.weft.cli.terminal.Terminal;
import io.weft.protocol.exec.ExecRequest;
import io.weft.protocol.exec.ExecSocket;
import io.weft.server.Teardown;
import java.io.IOException;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    name = "exec",
    customSynopsis = "weft exec APP [CONTAINER] [-t] -- COMMAND [ARG]...",
    description = {
      "Run a command inside a running container, and exit with its code.",
      "It has the container's user, folder, variables and limits."
    })
public final class ExecCommand implements Subcommand {

  @Spec CommandSpec spec;

  @Option(
      names = {"-t", "--tty"},
      description = "Give the command a terminal, as a shell or an editor needs.")
  boolean tty;

  @Parameters(index = "0", paramLabel = "APP", description = APP)
  String app;

  @Parameters(
      index = "1..*",
      paramLabel = "[CONTAINER] -- COMMAND",
      hideParamSyntax = true,
      description =
          "A container's id, or its task such as load/3, if several run. Then the program and its arguments. No shell is implied.")
  List<String> words = List.of();

  @Override
  public int run(Terminal terminal, Teardown teardown) throws IOException, InterruptedException {
    List<String> command = command();
    String container = words.size() > command.size() ? words.get(0) : null;
    ExecRequest request = new ExecRequest(command, tty ? RawTerminal.describe() : null);
    ExecSocket socket = Connection.open(terminal).call(api -> api.exec(app, container));
    return new SessionClient(socket, terminal).run(request, teardown);
  }

  /** Only the {@code --} tells a container's name from a program's, and picocli drops it. */
  private List<String> command() {
    List<String> all = spec.commandLine().getParseResult().originalArgs();
    int count = all.contains("--") ? all.size() - all.indexOf("--") - 1 : 0;
    if (count == 0 || count > words.size() || count < words.size() - 1) {
      throw Refusal.invalid(
          "put the command after '--', as in 'weft exec APP [CONTAINER] -t -- bash'");
    }
    return words.subList(words.size() - count, words.size());
  }
}
