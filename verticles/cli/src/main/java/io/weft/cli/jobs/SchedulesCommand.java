package io.weft.cli.jobs;

import io.weft.cli.client.AppWatch;
import io.weft.cli.client.Connection;
import io.weft.cli.options.OutputFormat;
import io.weft.cli.options.Subcommand;
import io.weft.cli.terminal.ScheduleListings;
import io.weft.cli.terminal.Terminal;
import io.weft.protocol.document.SpecText;
import io.weft.server.Teardown;
import java.io.IOException;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "schedules",
    description = {
      "List your schedules and those of your groups. An administrator sees all.",
      "To make one, submit a spec with 'schedule', or use 'weft run --schedule'."
    },
    subcommands = {
      SchedulesCommand.Run.class,
      SchedulesCommand.Pause.class,
      SchedulesCommand.Resume.class,
      SchedulesCommand.Delete.class,
      SchedulesCommand.Spec.class
    })
public final class SchedulesCommand implements Subcommand {
  @Mixin OutputFormat format;

  @Override
  public int run(Terminal terminal, Teardown teardown) throws IOException {
    format.print(
        terminal,
        Connection.open(terminal).call(api -> api.schedules().list()),
        ScheduleListings::schedules);
    return 0;
  }

  /** Which schedule a command is about. */
  static final class Target {
    @Parameters(paramLabel = "SCHEDULE", description = "The schedule's name.")
    String name;

    @Option(
        names = "--user",
        paramLabel = "USER",
        description = "Whose schedule, if several users have one of this name.")
    @Nullable String owner;
  }

  @Command(name = "run", description = "Start a run now, and print its app's id.")
  static final class Run implements Subcommand {
    @Mixin Target target;

    @Option(names = "--wait", description = "Wait for the tasks and exit with their code.")
    boolean waits;

    @Override
    public int run(Terminal terminal, Teardown teardown) throws IOException, InterruptedException {
      Connection cluster = Connection.open(terminal);
      String key = UUID.randomUUID().toString();
      String app =
          cluster.call(api -> api.schedules().run(target.name, target.owner, key)).id().toString();
      terminal.result(app);
      return waits ? new AppWatch(cluster, terminal, app).awaitEnd() : 0;
    }
  }

  @Command(
      name = "pause",
      description = "Start no more runs until it is resumed. A live run goes on.")
  static final class Pause implements Subcommand {
    @Mixin Target target;

    @Override
    public int run(Terminal terminal, Teardown teardown) throws IOException {
      ScheduleListings.outlook(
              Connection.open(terminal)
                  .call(api -> api.schedules().pause(target.name, target.owner)))
          .forEach(terminal::notice);
      return 0;
    }
  }

  @Command(
      name = "resume",
      description = "Start runs again. The times that have passed are left out.")
  static final class Resume implements Subcommand {
    @Mixin Target target;

    @Override
    public int run(Terminal terminal, Teardown teardown) throws IOException {
      ScheduleListings.outlook(
              Connection.open(terminal)
                  .call(api -> api.schedules().resume(target.name, target.owner)))
          .forEach(terminal::notice);
      return 0;
    }
  }

  @Command(name = "delete", description = "Delete a schedule. A live run goes on.")
  static final class Delete implements Subcommand {
    @Mixin Target target;

    @Override
    public int run(Terminal terminal, Teardown teardown) throws IOException {
      Connection cluster = Connection.open(terminal);
      // The owner is settled first, since a repeated call could find a colleague's schedule of this
      // name.
      String owner = cluster.call(api -> api.schedules().show(target.name, target.owner)).user();
      cluster.delete(api -> api.schedules().delete(target.name, owner));
      terminal.notice("deleted the schedule " + target.name + " of " + owner);
      return 0;
    }
  }

  @Command(
      name = "spec",
      description = "Print the spec that it runs as YAML, with its secrets hidden.")
  static final class Spec implements Subcommand {
    @Mixin Target target;

    @Option(names = "--json", description = "Print JSON.")
    boolean json;

    @Override
    public int run(Terminal terminal, Teardown teardown) throws IOException {
      byte[] spec =
          Connection.open(terminal)
              .call(api -> api.schedules().spec(target.name, target.owner))
              .getBytes();
      terminal.result(json ? SpecText.json(spec) : SpecText.yaml(spec));
      return 0;
    }
  }
}
