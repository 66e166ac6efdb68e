package io.weft.cli.services;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.api.AppSpec;
import io.weft.api.Launch;
import io.weft.api.Refusal;
import io.weft.api.Resources;
import io.weft.api.ServiceSpec;
import io.weft.api.VerticleSpec;
import io.weft.cli.client.Connection;
import io.weft.cli.client.LocalFiles;
import io.weft.cli.client.Submission;
import io.weft.cli.options.Converters;
import io.weft.cli.options.FileOptions;
import io.weft.cli.options.NotifyOptions;
import io.weft.cli.options.PlacementOptions;
import io.weft.cli.options.Subcommand;
import io.weft.cli.options.WaitOptions;
import io.weft.cli.services.ProgramOptions.Program;
import io.weft.cli.terminal.Terminal;
import io.weft.protocol.document.AutoscaleFormat;
import io.weft.protocol.document.Documents;
import io.weft.protocol.report.SubmitReport;
import io.weft.server.Teardown;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "deploy",
    sortOptions = false,
    customSynopsis = {
      "weft deploy [OPTION]... JAR",
      "       weft deploy [OPTION]... --image REF [-- COMMAND [ARG]...]"
    },
    description = {
      "Run a verticle or an image as a service, and wait until its instances are ready.",
      "The same name again is a rolling update, which reverts by itself if it fails."
    })
public final class DeployCommand implements Subcommand {
  @Mixin ProgramOptions programOptions;

  @Option(
      names = "--name",
      paramLabel = "NAME",
      description = "The app's name. Default: the jar's or the image's, without its version.")
  @Nullable String name;

  @Option(
      names = "--instances",
      paramLabel = "N",
      description = "How many, or per-node. Default: as many as it has, or 1.")
  @Nullable String instances;

  @Option(
      names = "--autoscale",
      paramLabel = "MIN-MAX",
      description =
          "Let the number follow the load: a range such as 0-8, or '{max: 8, requests: 20}' and the like.")
  @Nullable String autoscale;

  @Option(
      names = "--canary",
      paramLabel = "N",
      description =
          "In an update, start this many new instances, and the rest after 'weft promote'.")
  int canary;

  @Option(
      names = "--memory",
      paramLabel = "SIZE",
      converter = Converters.Size.class,
      description = "Each instance's whole memory. Default: 256MiB.")
  long memoryBytes = VerticleSpec.DEFAULT_SIZE.memoryBytes();

  @Option(
      names = "--cpus",
      paramLabel = "CPUS",
      converter = Converters.Cpus.class,
      description = "Each instance's cpus. Default: 0.5.")
  double cpus = VerticleSpec.DEFAULT_SIZE.cpus();

  @Mixin ServingOptions servingOptions;

  @Option(
      names = "--probation",
      paramLabel = "TIME",
      converter = Converters.Time.class,
      description = "How long a new version must stay ready to count as working. Default: 5s.")
  Duration probation = ServiceSpec.DEFAULT_PROBATION;

  @Mixin FileOptions fileOptions;

  @Option(
      names = "--bus",
      paramLabel = "NAME",
      description = "An event bus to share with your other apps that name it.")
  @Nullable String bus;

  @Option(
      names = "--singleton",
      description = "Run one instance, and stop it before the next starts.")
  boolean singleton;

  @Option(
      names = "--group",
      paramLabel = "GROUP",
      description = "A group of yours, whose members may do all that you may with the app.")
  @Nullable String group;

  @Option(names = "--queue", paramLabel = "QUEUE", description = "The queue to wait in.")
  @Nullable String queue;

  @Mixin PlacementOptions placementOptions;

  @Mixin NotifyOptions notifyOptions;

  @Option(
      names = "--dry-run",
      description = "Check everything and print what would change, but change nothing.")
  boolean dryRun;

  @Mixin WaitOptions waitOptions;

  @Override
  public int run(Terminal terminal, Teardown teardown) throws IOException, InterruptedException {
    LocalFiles local = new LocalFiles(Path.of(""), terminal);
    Program program = programOptions.read(local);
    Launch launch = completed(program.launch(), local);
    String appName = name == null ? program.appName() : name;
    // Build the spec before calling the cluster, so that bad options are refused first.
    AppSpec spec = spec(appName, program.serviceName(), launch, program.origin());
    Connection cluster = Connection.openForDetached(terminal);
    ServiceSpec running =
        cluster.liveSpec(appName, group).map(live -> serviceToUpdate(live, program)).orElse(null);
    if (running != null) {
      spec = spec(appName, running.name(), launch, program.origin());
    }
    Submission submission = new Submission(cluster, spec, local);
    if (dryRun) {
      return submission.dryRun(terminal);
    }
    SubmitReport change = submission.submit();
    terminal.result(change.id().toString());
    return waitOptions.await(cluster, terminal, change);
  }

  private AppSpec spec(String appName, String serviceName, Launch launch, String origin) {
    ServiceSpec service =
        ServiceSpec.of(serviceName, Resources.of(memoryBytes, cpus), launch)
            .withSingleton(singleton || servingOptions.atMostOne)
            .withExpose(servingOptions.expose())
            .withProbation(probation)
            .withCanary(canary)
            .withAutoscale(
                autoscale == null
                    ? null
                    : AutoscaleFormat.read(
                        Documents.parse("--autoscale", autoscale.getBytes(UTF_8))))
            .withPlacement(placementOptions.placement());
    return AppSpec.ofServices(appName, List.of(withInstances(service)))
        .withQueue(queue)
        .withGroup(group)
        .withWebhooks(notifyOptions.webhooks())
        .withBus(bus)
        .withNamedAfter(name == null ? origin : null);
  }

  private ServiceSpec withInstances(ServiceSpec service) {
    if (instances == null) {
      return service;
    }
    if (instances.equals("per-node")) {
      return service.withInstances(0).withPerNode(true);
    }
    if (!instances.matches("[-+]?\\d{1,9}")) {
      throw Refusal.invalid("--instances takes a number or per-node, not '" + instances + "'");
    }
    return service.withInstances(Integer.parseInt(instances));
  }

  /** Refuses an update that would take down something that the user has not named. */
  private ServiceSpec serviceToUpdate(AppSpec running, Program program) {
    if (running.services().size() > 1) {
      throw new Refusal(
          Refusal.Kind.CONFLICT,
          "'"
              + running.name()
              + "' has several services; update it with 'weft submit', or give another --name");
    }
    ServiceSpec service = running.services().get(0);
    Launch deployed = service.launch();
    if (name == null && !program.isVersionOf(deployed)) {
      boolean isCommand = deployed.verticle() == null && deployed.image() == null;
      throw new Refusal(
          Refusal.Kind.CONFLICT,
          "'%s' already runs %s; give another --name, or that one to replace it"
              .formatted(running.name(), isCommand ? "a command" : deployed.program()));
    }
    return service;
  }

  private Launch completed(Launch program, LocalFiles local) {
    Launch launch =
        program
            .withFiles(fileOptions.files(local))
            .withEnv(fileOptions.env)
            .withServing(servingOptions.serving(programOptions.verticleOptions.minJava))
            .withSecrets(fileOptions.secrets())
            .withStoredSecrets(fileOptions.storedSecrets);
    local.checkVerticle(launch);
    return launch;
  }
}
