package io.weft.cli;

import io.weft.api.Refusal;
import io.weft.cli.admin.AuditCommand;
import io.weft.cli.admin.ClusterCommand;
import io.weft.cli.admin.NodesCommand;
import io.weft.cli.admin.QueuesCommand;
import io.weft.cli.admin.SecretCommand;
import io.weft.cli.admin.SimulateCommand;
import io.weft.cli.admin.StorageCommand;
import io.weft.cli.admin.TokenCommand;
import io.weft.cli.admin.UiCommand;
import io.weft.cli.admin.UsageCommand;
import io.weft.cli.admin.YarnCommand;
import io.weft.cli.apps.AppsCommand;
import io.weft.cli.apps.DeleteCommand;
import io.weft.cli.apps.EventsCommand;
import io.weft.cli.apps.ExecCommand;
import io.weft.cli.apps.KillCommand;
import io.weft.cli.apps.LogsCommand;
import io.weft.cli.apps.MoveCommand;
import io.weft.cli.apps.PriorityCommand;
import io.weft.cli.apps.SpecCommand;
import io.weft.cli.apps.StackCommand;
import io.weft.cli.apps.StatusCommand;
import io.weft.cli.apps.WhyCommand;
import io.weft.cli.client.ClientRuntime;
import io.weft.cli.daemons.DevCommand;
import io.weft.cli.daemons.DoctorCommand;
import io.weft.cli.daemons.InitCommand;
import io.weft.cli.daemons.StartCommand;
import io.weft.cli.daemons.WarmUpCommand;
import io.weft.cli.jobs.ExtendCommand;
import io.weft.cli.jobs.FetchCommand;
import io.weft.cli.jobs.RerunCommand;
import io.weft.cli.jobs.RunCommand;
import io.weft.cli.jobs.SchedulesCommand;
import io.weft.cli.jobs.SubmitCommand;
import io.weft.cli.jobs.WaitCommand;
import io.weft.cli.options.Subcommand;
import io.weft.cli.services.BusCommand;
import io.weft.cli.services.DeployCommand;
import io.weft.cli.services.EndpointsCommand;
import io.weft.cli.services.PromoteCommand;
import io.weft.cli.services.RestartCommand;
import io.weft.cli.services.RollbackCommand;
import io.weft.cli.services.ScaleCommand;
import io.weft.cli.services.VolumesCommand;
import io.weft.cli.terminal.Terminal;
import io.weft.protocol.document.IoErrors;
import io.weft.server.NodeManagerDaemon;
import io.weft.server.Teardown;
import java.util.List;
import java.util.Set;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/**
 * Parses the command line, runs a {@link Subcommand}, and turns its failure into one line and an
 * exit status. A new command is listed in {@link #COMMANDS}, and also in {@link #LOCAL} if it does
 * not begin by calling a cluster. The package's comment has all the steps.
 */
@Command(
    name = "weft",
    description = "Runs services and jobs on a pool of machines.",
    versionProvider = Main.Version.class,
    synopsisSubcommandLabel = "COMMAND")
public final class Main {
  private static final int BAD_INPUT = 2;

  /** The top-level commands, in the order of {@code weft --help}. */
  private static final List<Class<?>> COMMANDS =
      List.of(
          RunCommand.class,
          DeployCommand.class,
          SubmitCommand.class,
          AppsCommand.class,
          StatusCommand.class,
          SpecCommand.class,
          WaitCommand.class,
          WhyCommand.class,
          EventsCommand.class,
          LogsCommand.class,
          ExecCommand.class,
          FetchCommand.class,
          RerunCommand.class,
          ExtendCommand.class,
          SchedulesCommand.class,
          KillCommand.class,
          DeleteCommand.class,
          MoveCommand.class,
          PriorityCommand.class,
          EndpointsCommand.class,
          ScaleCommand.class,
          RestartCommand.class,
          PromoteCommand.class,
          RollbackCommand.class,
          BusCommand.class,
          VolumesCommand.class,
          StackCommand.class,
          NodesCommand.class,
          QueuesCommand.class,
          SimulateCommand.class,
          ClusterCommand.class,
          UiCommand.class,
          YarnCommand.class,
          DevCommand.class,
          InitCommand.class,
          StartCommand.class,
          DoctorCommand.class,
          TokenCommand.class,
          SecretCommand.class,
          UsageCommand.class,
          StorageCommand.class,
          AuditCommand.class,
          WarmUpCommand.class,
          CompletionCommand.class);

  /**
   * The commands that seldom call a cluster, or not at once. For all others, the HTTP client is
   * loaded while the arguments are parsed.
   */
  private static final Set<String> LOCAL =
      Set.of("dev", "start", "init", "simulate", "warm-up", "completion", "--version");

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = ScopeType.INHERIT,
      description = "Show this help.")
  boolean help;

  @Option(names = "--version", versionHelp = true, description = "Show the version.")
  boolean version;

  public static void main(String[] args) {
    if (args.length > 0 && !LOCAL.contains(args[0])) {
      ClientRuntime.begin();
    } else if (args.length > 1 && args[0].equals("start") && args[1].equals("nm")) {
      NodeManagerDaemon.preload();
    }
    Terminal terminal = Terminal.ofThisProcess();
    Teardown teardown = Teardown.onExit();
    teardown.add(terminal::endProgress);
    int status =
        parserFor(args)
            // An argument such as @list.txt is the job's, and must reach it unchanged.
            .setExpandAtFiles(false)
            .setOut(terminal.resultWriter())
            .setExecutionStrategy(parsed -> execute(parsed, terminal, teardown))
            .setParameterExceptionHandler((misuse, all) -> explain(misuse, terminal))
            .execute(args);
    teardown.close();
    ClientRuntime.end();
    System.exit(status);
  }

  /**
   * Picocli takes some ten milliseconds to model a command, so the parser gets only the command
   * that the arguments name. It gets all if none is named.
   */
  static CommandLine parserFor(String... args) {
    List<Class<?>> named =
        COMMANDS.stream()
            .filter(
                type -> args.length > 0 && type.getAnnotation(Command.class).name().equals(args[0]))
            .toList();
    CommandLine parser = new CommandLine(new Main());
    // Picocli applies a command's model transformer only if it is given a CommandLine.
    (named.isEmpty() ? COMMANDS : named)
        .forEach(type -> parser.addSubcommand(new CommandLine(type)));
    return parser;
  }

  private static int execute(CommandLine.ParseResult parsed, Terminal terminal, Teardown teardown) {
    Integer helped = CommandLine.executeHelpRequest(parsed);
    if (helped != null) {
      return helped;
    }
    List<CommandLine> path = parsed.asCommandLineList();
    CommandLine chosen = path.get(path.size() - 1);
    if (!(chosen.getCommand() instanceof Subcommand command)) {
      chosen.usage(chosen.getErr());
      return BAD_INPUT;
    }
    try {
      requireText(parsed.originalArgs());
      return command.run(terminal, teardown);
    } catch (Terminal.BrokenPipeException e) {
      return Terminal.BrokenPipeException.STATUS;
    } catch (Exception e) {
      terminal.endProgress();
      LoggerFactory.getLogger(Main.class).debug("the command failed", e);
      // After a signal, a command fails only because its parts are being stopped.
      if (!teardown.wasSignalled()) {
        terminal.notice(IoErrors.describe(e));
      }
      return isBadInput(e) ? BAD_INPUT : Subcommand.FAILED;
    }
  }

  /**
   * Refuses an argument that is not UTF-8. The JVM has already replaced its bad bytes, so the
   * argument cannot be passed on unchanged.
   */
  private static void requireText(List<String> args) {
    for (String arg : args) {
      if (arg.indexOf('\uFFFD') >= 0) {
        throw Refusal.invalid(
            "the argument '" + arg + "' is not UTF-8 text; ship it in a file instead");
      }
    }
  }

  private static boolean isBadInput(Exception failure) {
    return failure instanceof Refusal refusal
        ? refusal.kind() == Refusal.Kind.INVALID || refusal.kind() == Refusal.Kind.TOO_LARGE
        : failure instanceof IllegalArgumentException;
  }

  private static int explain(ParameterException misuse, Terminal terminal) {
    CommandLine.Model.CommandSpec command = misuse.getCommandLine().getCommandSpec();
    String problem = IoErrors.describe(misuse);
    String remedy = "see '" + command.qualifiedName() + " --help'";
    if (misuse instanceof UnmatchedArgumentException unknown && !unknown.getUnmatched().isEmpty()) {
      String kind = command.subcommands().isEmpty() ? "argument" : "command";
      problem =
          "unknown "
              + (unknown.isUnknownOption() ? "option" : kind)
              + " '"
              + unknown.getUnmatched().get(0)
              + "'";
      List<String> near = unknown.getSuggestions().stream().limit(2).toList();
      remedy = near.isEmpty() ? remedy : "did you mean '" + String.join("' or '", near) + "'?";
    }
    terminal.notice(problem + "; " + remedy);
    return BAD_INPUT;
  }

  static final class Version implements IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {"weft " + Main.class.getPackage().getImplementationVersion()};
    }
  }
}
