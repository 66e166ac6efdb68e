package io.weft.cli.jobs;

import static java.util.Objects.requireNonNullElse;

import io.weft.api.AppSpec;
import io.weft.api.Image;
import io.weft.api.Launch;
import io.weft.api.Refusal;
import io.weft.api.Resources;
import io.weft.api.Stdin;
import io.weft.api.TaskSpec;
import io.weft.cli.client.Connection;
import io.weft.cli.client.LocalFiles;
import io.weft.cli.client.OutputFetcher;
import io.weft.cli.client.ScheduleSubmission;
import io.weft.cli.client.Submission;
import io.weft.cli.options.AppNames;
import io.weft.cli.options.Converters;
import io.weft.cli.options.FileOptions;
import io.weft.cli.options.ImageOptions;
import io.weft.cli.options.NotifyOptions;
import io.weft.cli.options.PlacementOptions;
import io.weft.cli.options.Subcommand;
import io.weft.cli.stdin.StdinSender;
import io.weft.cli.terminal.Terminal;
import io.weft.server.Teardown;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "run",
    sortOptions = false,
    modelTransformer = RunCommand.CommandEndsOptions.class,
    customSynopsis = {
      "weft run [OPTION]... -- COMMAND [ARG]...",
      "       weft run [OPTION]... --image REF [-- COMMAND [ARG]...]"
    },
    description = {
      "Run a command, stream its output, and exit with its code.",
      "With no cluster running or configured, it starts one for its own duration."
    })
public final class RunCommand implements Subcommand {
  @Option(
      names = {"-n", "--count"},
      paramLabel = "COUNT",
      description = "How many tasks; each reads its number in WEFT_INDEX. Default: 1.")
  @Nullable Integer count;

  @Option(
      names = "--each",
      paramLabel = "FILE",
      description = "Run a task for each line, which it reads in WEFT_ITEM.")
  @Nullable String each;

  @Option(
      names = "--memory",
      paramLabel = "SIZE",
      converter = Converters.Size.class,
      description = "Each task's memory limit. Default: 256MiB.")
  long memoryBytes = TaskSpec.DEFAULT_SIZE.memoryBytes();

  @Option(
      names = "--cpus",
      paramLabel = "CPUS",
      converter = Converters.Cpus.class,
      description = "Each task's cpus, such as 0.5. Default: 1.")
  double cpus = TaskSpec.DEFAULT_SIZE.cpus();

  @Option(names = "--cpu-cap", description = "Hold each task to its cpus even on an idle node.")
  boolean cpuCap;

  @Option(
      names = "--resource",
      paramLabel = "NAME=COUNT",
      description = "A named resource for each task, such as gpu=1.")
  Map<String, Long> named = new TreeMap<>();

  @Option(
      names = "--group",
      paramLabel = "GROUP",
      description = "A group of yours, whose members may do all that you may with the app.")
  @Nullable String group;

  @Option(names = "--queue", paramLabel = "QUEUE", description = "The queue to wait in.")
  @Nullable String queue;

  @Option(
      names = "--priority",
      paramLabel = "N",
      description = "The higher goes first. Default: the queue's, or 0.")
  @Nullable Integer priority;

  @Option(names = "--gang", description = "Start all tasks together, or none.")
  boolean gang;

  @Mixin PlacementOptions placementOptions;

  @Mixin NotifyOptions notifyOptions;

  @Mixin ScheduleOptions scheduleOptions;

  @Option(
      names = "--name",
      paramLabel = "NAME",
      description = "The app's name. Default: the image's, or the command's.")
  @Nullable String name;

  @Mixin FileOptions fileOptions;

  @Mixin ImageOptions imageOptions;

  @Option(
      names = "--retries",
      paramLabel = "N",
      description = "How often a failed task is run again. Default: 0.")
  int retries;

  @Mixin BatchOptions batch;

  @Option(
      names = "--timeout",
      paramLabel = "TIME",
      converter = Converters.Time.class,
      description = "How long each task may run, such as 10m.")
  @Nullable Duration timeout;

  @Option(names = "--detach", description = "Print the app's id and do not wait.")
  boolean detach;

  @Option(
      names = "--no-stdin",
      description = "Leave standard input alone, and give the task an empty one.")
  boolean noStdin;

  @Option(
      names = {"-t", "--tty"},
      description = "Run the task on a terminal, as a shell or an editor needs.")
  boolean tty;

  @Parameters(
      arity = "0..*",
      paramLabel = "COMMAND",
      description =
          "The program and its arguments. No shell is implied. With --image, it replaces the image's CMD.")
  List<String> command = List.of();

  @Override
  public int run(Terminal terminal, Teardown teardown) throws IOException, InterruptedException {
    LocalFiles local = new LocalFiles(Path.of(""), terminal);
    AppSpec spec = scheduleOptions.applyTo(spec(local), name == null);
    if (spec.schedule() != null) {
      if (batch.fetchTo != null) {
        throw Refusal.invalid(
            "--fetch waits for the job, and --schedule does not; use 'weft fetch' after a run");
      }
      return ScheduleSubmission.submit(terminal, spec, local);
    }
    OutputFetcher.checkFolder(spec, batch.fetchTo);
    Connection cluster =
        detach ? Connection.openForDetached(terminal) : Connection.openOrEmbed(terminal, teardown);
    Submission submission = new Submission(cluster, spec, local);
    if (detach && batch.fetchTo != null) {
      throw Refusal.invalid(
          "--fetch waits for the job, and --detach does not; use 'weft fetch' later");
    }
    if (detach) {
      terminal.result(submission.submit().id().toString());
      return 0;
    }
    return submission.runAttached(terminal, teardown, batch.fetchTo);
  }

  private AppSpec spec(LocalFiles local) {
    int lines = each == null ? 1 : local.countItems(each);
    int tasks = requireNonNullElse(count, lines);
    if (each != null && tasks > lines) {
      throw Refusal.invalid(each + " has only " + lines + " lines for " + tasks + " tasks");
    }
    Resources size = Resources.of(memoryBytes, cpus);
    for (Map.Entry<String, Long> resource : named.entrySet()) {
      size = size.with(resource.getKey(), resource.getValue());
    }
    Image image = imageOptions.image(local);
    if (image == null && command.isEmpty()) {
      throw Refusal.invalid("give a COMMAND to run, or an --image");
    }
    Launch launch =
        (image == null ? Launch.of(command) : Launch.ofImage(image, command))
            .withFiles(fileOptions.files(local))
            .withEnv(fileOptions.env)
            .withTimeout(timeout)
            .withStdin(stdin(tasks))
            .withCpuCap(cpuCap)
            .withSecrets(fileOptions.secrets())
            .withStoredSecrets(fileOptions.storedSecrets)
            .withTaskFiles(batch.files(each == null ? null : local.describe(each)));
    TaskSpec task =
        new TaskSpec(
            "task",
            launch,
            tasks,
            size,
            retries,
            List.of(),
            placementOptions.placement().withGang(gang),
            batch.rules(gang, retries));
    String defaultName =
        image == null ? AppNames.after(command.get(0)) : AppNames.afterImage(image);
    return AppSpec.ofTasks(requireNonNullElse(name, defaultName), List.of(task))
        .withQueue(queue)
        .withGroup(group)
        .withWebhooks(notifyOptions.webhooks())
        .withPriority(priority);
  }

  private @Nullable Stdin stdin(int tasks) {
    boolean isLone =
        tasks == 1 && each == null && !detach && scheduleOptions.cron == null && !batch.speculate;
    if (tty) {
      if (!isLone || noStdin || retries > 0) {
        throw Refusal.invalid(
            "-t runs one task once, so it takes no --count, --each, --detach, --schedule, --speculate, --retries or --no-stdin");
      }
      return Stdin.TERMINAL;
    }
    return isLone && !noStdin ? StdinSender.kindOfOwnInput() : null;
  }

  /** Makes {@code --} optional: all arguments after the program go to the program. */
  static final class CommandEndsOptions implements CommandLine.IModelTransformer {
    @Override
    public CommandLine.Model.CommandSpec transform(CommandLine.Model.CommandSpec spec) {
      spec.parser().stopAtPositional(true);
      return spec;
    }
  }
}
