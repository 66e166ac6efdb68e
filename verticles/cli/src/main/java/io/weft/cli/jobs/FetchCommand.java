package io.weft.cli.jobs;

import io.weft.cli.client.Connection;
import io.weft.cli.client.OutputFetcher;
import io.weft.cli.completion.Candidates;
import io.weft.cli.completion.Completes;
import io.weft.cli.options.Subcommand;
import io.weft.cli.terminal.Terminal;
import io.weft.server.Teardown;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "fetch",
    description = "Write the outputs of an app's tasks into FOLDER/GROUP/INDEX.")
public final class FetchCommand implements Subcommand {
  @Parameters(index = "0", paramLabel = "APP", description = APP)
  String app;

  @Completes(Candidates.TASKS)
  @Parameters(
      index = "1..*",
      paramLabel = "GROUP",
      description = "The tasks whose outputs you want. Default: all.")
  List<String> groups = new ArrayList<>();

  @Option(names = "--to", paramLabel = "FOLDER", description = "Default: the app's id.")
  @Nullable Path folder;

  @Override
  public int run(Terminal terminal, Teardown teardown) throws IOException {
    Connection cluster = Connection.open(terminal);
    String id = cluster.call(api -> api.app(app, null)).id().toString();
    terminal.result(new OutputFetcher(cluster, terminal).into(folder, id, groups).toString());
    return 0;
  }
}
