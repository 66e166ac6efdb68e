package io.weft.cli.services;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.api.AppSpec;
import io.weft.api.FileRef;
import io.weft.api.HealthCheck;
import io.weft.api.Launch;
import io.weft.api.Refusal;
import io.weft.api.Resources;
import io.weft.api.ServiceSpec;
import io.weft.api.Serving;
import io.weft.api.VerticleSpec;
import io.weft.cli.client.Connection;
import io.weft.cli.client.LocalFiles;
import io.weft.cli.client.Submission;
import io.weft.cli.options.AppNames;
import io.weft.cli.options.Converters;
import io.weft.cli.options.FileOptions;
import io.weft.cli.options.PlacementOptions;
import io.weft.cli.options.Subcommand;
import io.weft.cli.options.WaitOptions;
import io.weft.cli.terminal.Terminal;
import io.weft.cluster.host.Disk;
import io.weft.protocol.document.Documents;
import io.weft.protocol.report.SubmitReport;
import io.weft.server.Teardown;
import io.weft.server.UserJars;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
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

  @Option(
      names = "--verticle",
      required = true,
      paramLabel = "CLASS",
      description = "The verticle's class.")
  String verticle;

  @Option(
      names = "--name",
      paramLabel = "NAME",
      description = "The app's name. Default: the jar's, without its version.")
  @Nullable String name;

  @Option(
      names = "--instances",
      paramLabel = "N",
      description = "How many. Default: as many as it has, or 1.")
  @Nullable Integer instances;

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

  @Option(
      names = {"--conf", "--config"},
      paramLabel = "JSON_OR_FILE",
      description = "Its config(): JSON, or a file of JSON or YAML.")
  String conf = "{}";

  @Option(
      names = "--port",
      paramLabel = "NAME",
      description = "A free port, which it reads as WEFT_PORT_<NAME>.")
  List<String> ports = new ArrayList<>();

  @Option(
      names = "--check",
      paramLabel = "PATH",
      description = "An HTTP path on the first port that shows that it works.")
  @Nullable String checkPath;

  @Option(
      names = "--start-timeout",
      paramLabel = "TIME",
      converter = Converters.Time.class,
      description = "How long an instance may take to become ready. Default: 1m.")
  Duration startTimeout = Serving.DEFAULT.startTimeout();

  @Option(
      names = "--stop-grace",
      paramLabel = "TIME",
      converter = Converters.Time.class,
      description = "How long it may take to finish its requests and stop. Default: 30s.")
  Duration stopGrace = Serving.DEFAULT.stopGrace();

  @Option(
      names = "--probation",
      paramLabel = "TIME",
      converter = Converters.Time.class,
      description = "How long a new version must stay ready to count as working. Default: 5s.")
  Duration probation = ServiceSpec.DEFAULT_PROBATION;

  @Option(names = "--lib", paramLabel = "PATH", description = "A further jar, or a folder of them.")
  List<Path> libs = new ArrayList<>();

  @Mixin FileOptions fileOptions;

  @Option(
      names = "--jvm-option",
      paramLabel = "OPTION",
      description = "An option for each JVM, as in --jvm-option=-Xss2m.")
  List<String> jvmOptions = new ArrayList<>();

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
      names = "--at-most-one",
      description = "A singleton that also stops when its node is cut off.")
  boolean atMostOne;

  @Option(names = "--queue", paramLabel = "QUEUE", description = "The queue to wait in.")
  @Nullable String queue;

  @Mixin PlacementOptions placementOptions;

  @Mixin WaitOptions waitOptions;

  @Override
  public int run(Terminal terminal, Teardown teardown) throws IOException, InterruptedException {
    LocalFiles local = new LocalFiles(Path.of(""), terminal);
    Launch launch = launch(local);
    String appName = name == null ? AppNames.afterJar(jar) : name;
    // Build the spec before calling the cluster, so that bad options are refused first.
    AppSpec spec = spec(appName, AppNames.afterClass(verticle), launch);
    Connection cluster = Connection.openForDetached(terminal);
    ServiceSpec running = cluster.ownLiveSpec(appName).map(this::serviceToUpdate).orElse(null);
    if (running != null) {
      spec = spec(appName, running.name(), launch);
    }
    SubmitReport change = new Submission(cluster, spec, local).submit();
    terminal.result(change.id().toString());
    return waitOptions.await(cluster, terminal, change);
  }

  private AppSpec spec(String appName, String serviceName, Launch launch) {
    ServiceSpec service =
        ServiceSpec.of(serviceName, Resources.of(memoryBytes, cpus), launch)
            .withSingleton(singleton || atMostOne)
            .withProbation(probation)
            .withPlacement(placementOptions.placement());
    // Record the jar's folder, because the next version's jar may have another name.
    String folder = String.valueOf(Path.of(jar).toAbsolutePath().normalize().getParent());
    return AppSpec.ofServices(
            appName, List.of(instances == null ? service : service.withInstances(instances)))
        .withQueue(queue)
        .withBus(bus)
        .withNamedAfter(name == null ? folder : null);
  }

  /** Refuses an update that would take down something that the user has not named. */
  private ServiceSpec serviceToUpdate(AppSpec running) {
    if (running.services().size() > 1) {
      throw new Refusal(
          Refusal.Kind.CONFLICT,
          "'"
              + running.name()
              + "' has several services; update it with 'weft submit', or give another --name");
    }
    ServiceSpec service = running.services().get(0);
    VerticleSpec deployed = service.launch().verticle();
    if (name == null && (deployed == null || !deployed.className().equals(verticle))) {
      throw new Refusal(
          Refusal.Kind.CONFLICT,
          "'%s' already runs %s; give another --name, or that one to replace it"
              .formatted(running.name(), deployed == null ? "a command" : deployed.className()));
    }
    return service;
  }

  private Launch launch(LocalFiles local) throws IOException {
    List<FileRef> jars = new ArrayList<>();
    for (Path path : classPath()) {
      jars.add(local.describe(path.toString()));
    }
    VerticleSpec spec =
        new VerticleSpec(verticle, jars.stream().map(FileRef::name).toList(), config(), jvmOptions);
    List<FileRef> shipped =
        Stream.concat(jars.stream(), fileOptions.files(local).stream()).toList();
    Launch launch =
        Launch.ofVerticle(spec, shipped)
            .withEnv(fileOptions.env)
            .withServing(serving())
            .withSecrets(fileOptions.secrets());
    local.checkVerticle(launch);
    return launch;
  }

  private List<Path> classPath() throws IOException {
    List<Path> jars = new ArrayList<>(List.of(Path.of(jar)));
    jars.addAll(UserJars.manifestLibraries(Path.of(jar)));
    for (Path lib : libs) {
      jars.addAll(
          Files.isDirectory(lib)
              ? Disk.list(lib).stream().filter(file -> file.toString().endsWith(".jar")).toList()
              : List.of(lib));
    }
    Set<Path> seen = new HashSet<>();
    return jars.stream().filter(each -> seen.add(each.toAbsolutePath().normalize())).toList();
  }

  private String config() {
    return (conf.stripLeading().matches("(?s)[{\\[].*")
            ? Documents.parse("--conf", conf.getBytes(UTF_8))
            : Documents.read(Path.of(conf)))
        .toJsonObject();
  }

  private Serving serving() {
    if (checkPath != null && ports.isEmpty()) {
      throw Refusal.invalid("a check needs a port; add --port http");
    }
    HealthCheck check =
        checkPath == null
            ? null
            : new HealthCheck(
                ports.get(0),
                checkPath,
                HealthCheck.DEFAULT_EVERY,
                HealthCheck.DEFAULT_TIMEOUT,
                HealthCheck.DEFAULT_FAILURES);
    return new Serving(ports, check, startTimeout, stopGrace, atMostOne);
  }
}
