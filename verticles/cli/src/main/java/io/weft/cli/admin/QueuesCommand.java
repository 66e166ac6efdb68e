package io.weft.cli.admin;

import io.weft.cli.client.Connection;
import io.weft.cli.options.OutputFormat;
import io.weft.cli.options.Subcommand;
import io.weft.cli.terminal.QueueListings;
import io.weft.cli.terminal.Terminal;
import io.weft.protocol.document.QueueText;
import io.weft.protocol.report.QueueFileReport;
import io.weft.sdk.internal.ApiClient;
import io.weft.server.QueueFiles;
import io.weft.server.Teardown;
import java.io.IOException;
import java.nio.file.Path;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "queues",
    description = "List the queues, with their shares and what they hold.",
    subcommands = {QueuesCommand.Get.class, QueuesCommand.Check.class, QueuesCommand.Apply.class})
public final class QueuesCommand implements Subcommand {
  @Mixin OutputFormat format;

  @Override
  public int run(Terminal terminal, Teardown teardown) throws IOException {
    format.print(
        terminal, Connection.open(terminal).call(ApiClient::queues), QueueListings::queues);
    return 0;
  }

  /** The arguments that name a queue file. */
  static final class QueueFileOptions {
    @Parameters(
        paramLabel = "FILE",
        description = "YAML, or Hadoop's fair-scheduler.xml or capacity-scheduler.xml.")
    Path path;

    @Option(
        names = "--site",
        paramLabel = "FILE",
        description = "Hadoop's yarn-site.xml. Default: the one beside an XML file.")
    @Nullable Path site;

    QueueText read() {
      return QueueText.read(path, site);
    }
  }

  @Command(
      name = "get",
      description =
          "Print the queue file in force, in a form that 'apply' takes. Only an administrator may.")
  static final class Get implements Subcommand {
    @Mixin OutputFormat format;

    @Override
    public int run(Terminal terminal, Teardown teardown) throws IOException {
      QueueText file = Connection.open(terminal).call(api -> api.operator().queueFile());
      format.print(terminal, file, printed -> StringUtils.chomp(printed.text()));
      return 0;
    }
  }

  @Command(
      name = "check",
      description = "Check a queue file without a cluster, and list its queues.")
  static final class Check implements Subcommand {
    @Mixin QueueFileOptions file;
    @Mixin OutputFormat format;

    @Override
    public int run(Terminal terminal, Teardown teardown) throws IOException {
      QueueFileReport report = QueueFiles.check(file.read());
      terminal.warnings(report.warnings());
      format.print(terminal, report, QueueListings::file);
      return 0;
    }
  }

  @Command(name = "apply", description = "Put a queue file in force. A bad one changes nothing.")
  static final class Apply implements Subcommand {
    @Mixin QueueFileOptions file;
    @Mixin OutputFormat format;

    @Override
    public int run(Terminal terminal, Teardown teardown) throws IOException {
      QueueText text = file.read();
      QueueFileReport report = Connection.open(terminal).call(api -> api.applyQueues(text));
      terminal.warnings(report.warnings());
      format.print(terminal, report, QueueListings::file);
      return 0;
    }
  }
}
