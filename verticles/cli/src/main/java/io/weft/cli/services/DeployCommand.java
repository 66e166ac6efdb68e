package io.weft.cli.services;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.weft.api.AppSpec;
import io.weft.api.Launch;
import io.weft.api.Refusal;
import io.weft.api.Resources;
import io.weft.api.ServiceSpec;
import io.weft.api.VerticleSpec;
import io.weft.cli.client.Connection;
import io.weft.cli.client.LocalFiles;
import io.weft.cli.client.Submission;
import io.weft.cli.options.AppNames;
import io.weft.cli.options.Converters;
import io.weft.cli.options.FileOptions;
import io.weft.cli.options.NotifyOptions;
import io.weft.cli.options.PlacementOptions;
import io.weft.cli.options.Subcommand;
import io.weft.cli.options.WaitOptions;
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
import picocli.CommandLine.Parameters;

@Command(
    name = "deploy",
    sortOptions = false,
    description = {
      "Run a verticle as a service, and wait until its instances are ready.",
      "The same name again is a rolling update, which reverts by itself if it fails."
    })
public final class DeployCommand implements Subcommand {
  @Parameters(
      paramLabel = "JAR",
      description = "A thin or a fat jar. Its manifest's Class-Path is shipped too.")
  String jar;

  @Mixin VerticleOptions verticleOptions;

  @Option(
      names = "--name",
      paramLabel = "NAME",
      description = "The app's name. Default: the jar's, without its version.")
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
      description = "Each JVM's whole memory. Default: 256MiB.")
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
    Launch launch = launch(local);
    String className = requireNonNull(launch.verticle()).className();
    String appName = name == null ? AppNames.afterJar(jar) : name;
    // Build the spec before calling the cluster, so that bad options are refused first.
    AppSpec spec = spec(appName, AppNames.afterClass(className), launch);
    Connection cluster = Connection.openForDetached(terminal);
    ServiceSpec running =
        cluster.liveSpec(appName, group).map(live -> serviceToUpdate(live, className)).orElse(null);
    if (running != null) {
      spec = spec(appName, running.name(), launch);
    }
    Submission submission = new Submission(cluster, spec, local);
    if (dryRun) {
      return submission.dryRun(terminal);
    }
    SubmitReport change = submission.submit();
    terminal.result(change.id().toString());
    return waitOptions.await(cluster, terminal, change);
  }

  private AppSpec spec(String appName, String serviceName, Launch launch) {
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
    // Record the jar's folder, because the next version's jar may have another name.
    String folder = String.valueOf(Path.of(jar).toAbsolutePath().normalize().getParent());
    return AppSpec.ofServices(appName, List.of(withInstances(service)))
        .withQueue(queue)
        .withGroup(group)
        .withWebhooks(notifyOptions.webhooks())
        .withBus(bus)
        .withNamedAfter(name == null ? folder : null);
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
  private ServiceSpec serviceToUpdate(AppSpec running, String className) {
    if (running.services().size() > 1) {
      throw new Refusal(
          Refusal.Kind.CONFLICT,
          "'"
              + running.name()
              + "' has several services; update it with 'weft submit', or give another --name");
    }
    ServiceSpec service = running.services().get(0);
    VerticleSpec deployed = service.launch().verticle();
    if (name == null && (deployed == null || !deployed.className().equals(className))) {
      throw new Refusal(
          Refusal.Kind.CONFLICT,
          "'%s' already runs %s; give another --name, or that one to replace it"
              .formatted(running.name(), deployed == null ? "a command" : deployed.displayName()));
    }
    return service;
  }

  private Launch launch(LocalFiles local) throws IOException {
    Launch launch =
        verticleOptions
            .launch(jar, local)
            .withFiles(fileOptions.files(local))
            .withEnv(fileOptions.env)
            .withServing(servingOptions.serving(verticleOptions.minJava))
            .withSecrets(fileOptions.secrets())
            .withStoredSecrets(fileOptions.storedSecrets);
    local.checkVerticle(launch);
    return launch;
  }
}
