package io.weft.cli.jobs;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Refusal;
import io.weft.cli.client.AppWatch;
import io.weft.cli.client.Connection;
import io.weft.cli.client.LocalFiles;
import io.weft.cli.client.OutputFetcher;
import io.weft.cli.client.ScheduleSubmission;
import io.weft.cli.client.Submission;
import io.weft.cli.options.AppNames;
import io.weft.cli.options.Subcommand;
import io.weft.cli.options.WaitOptions;
import io.weft.cli.terminal.Terminal;
import io.weft.protocol.document.SpecFormat;
import io.weft.protocol.report.SubmitReport;
import io.weft.server.Teardown;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "submit",
    description = "Submit a YAML or JSON spec and print the app's id, or the schedule's name.")
public final class SubmitCommand implements Subcommand {
  @Parameters(paramLabel = "FILE", description = "The spec. Its paths are relative to its folder.")
  Path file;

  @Option(
      names = "--wait",
      description = "Wait for the tasks and exit with their code, or until the services are ready.")
  boolean waits;

  @Option(
      names = "--fetch",
      paramLabel = "FOLDER",
      description = "Wait, and then write the tasks' outputs into this folder.")
  @Nullable Path fetchTo;

  @Option(
      names = "--dry-run",
      description = "Check everything and print what would change, but change nothing.")
  boolean dryRun;

  @Override
  public int run(Terminal terminal, Teardown teardown) throws IOException, InterruptedException {
    waits |= fetchTo != null;
    LocalFiles local = new LocalFiles(file.resolveSibling(""), terminal);
    AppSpec written = SpecFormat.read(file, AppNames.after(file.toString()), local);
    if (written.stdin() != null) {
      terminal.notice("warning: 'stdin' is ignored, since only 'weft run' streams standard input");
    }
    AppSpec spec = written.withoutStdin();
    Optional.ofNullable(spec.master()).ifPresent(master -> local.checkVerticle(master.launch()));
    spec.services().forEach(service -> local.checkVerticle(service.launch()));
    if (spec.schedule() != null && waits) {
      throw Refusal.invalid(
          file
              + " makes a schedule, so there is nothing to wait for; after the submit, 'weft schedules run NAME --wait' starts a run");
    }
    OutputFetcher.checkFolder(spec, fetchTo);
    if (dryRun) {
      Connection cluster =
          spec.hasServices()
              ? Connection.open(terminal)
              : Connection.openOrEmbed(terminal, teardown);
      return new Submission(cluster, spec, local).dryRun(terminal);
    }
    return spec.schedule() == null
        ? submit(terminal, teardown, spec, local)
        : ScheduleSubmission.submit(terminal, spec, local);
  }

  private int submit(Terminal terminal, Teardown teardown, AppSpec spec, LocalFiles local)
      throws IOException, InterruptedException {
    Connection cluster =
        waits && !spec.hasServices()
            ? Connection.openOrEmbed(terminal, teardown)
            : Connection.openForDetached(terminal);
    SubmitReport submitted = new Submission(cluster, spec, local).submit();
    AppId app = submitted.id();
    terminal.result(app.toString());
    if (spec.hasServices()) {
      WaitOptions waitOptions = new WaitOptions();
      waitOptions.detach = !waits;
      return waitOptions.await(cluster, terminal, submitted);
    }
    if (!waits) {
      return 0;
    }
    // An embedded cluster's logs end with it, so this is the only chance to see them.
    AppWatch watch = new AppWatch(cluster, terminal, app.toString());
    int code = cluster.isEmbedded() ? watch.streamUntilEnd() : watch.awaitEnd();
    new OutputFetcher(cluster, terminal).afterJob(spec, app, fetchTo);
    return code;
  }
}
