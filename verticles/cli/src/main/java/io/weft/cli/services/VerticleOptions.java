package io.weft.cli.services;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.api.FileRef;
import io.weft.api.Launch;
import io.weft.api.VerticleSpec;
import io.weft.cli.client.LocalFiles;
import io.weft.cluster.host.Disk;
import io.weft.protocol.archive.JarManifests;
import io.weft.protocol.document.Documents;
import io.weft.protocol.document.Value;
import io.weft.protocol.document.VertxOptionsFormat;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of {@code deploy} that say which verticle runs, and in what JVM. */
final class VerticleOptions {
  @Option(
      names = "--verticle",
      paramLabel = "CLASS",
      description = "The verticle's class. Default: the Main-Verticle of the jar's manifest.")
  @Nullable String verticle;

  @Option(
      names = {"--conf", "--config"},
      paramLabel = "JSON_OR_FILE",
      description = "Its config(): JSON, or a file of JSON or YAML.")
  String conf = "{}";

  @Option(names = "--lib", paramLabel = "PATH", description = "A further jar, or a folder of them.")
  List<Path> libs = new ArrayList<>();

  @Option(
      names = "--jvm-option",
      paramLabel = "OPTION",
      description = "An option for each JVM, as in --jvm-option=-Xss2m.")
  List<String> jvmOptions = new ArrayList<>();

  @Option(
      names = "--deployment-options",
      paramLabel = "JSON_OR_FILE",
      description = "Vert.x's DeploymentOptions, as in '{instances: 2, threadingModel: WORKER}'.")
  String deploymentOptions = VerticleSpec.NO_OPTIONS;

  @Option(
      names = "--vertx-options",
      paramLabel = "JSON_OR_FILE",
      description = "Vert.x's VertxOptions, as in '{workerPoolSize: 40}'.")
  String vertxOptions = VerticleSpec.NO_OPTIONS;

  @Option(
      names = "--java",
      paramLabel = "VERSION",
      description = "The lowest version of Java that it may run on, such as 21.")
  @Nullable Integer minJava;

  /** Returns a launch with the verticle and its jars. */
  Launch launch(String jar, LocalFiles local) throws IOException {
    List<FileRef> jars = new ArrayList<>();
    for (Path path : classPath(jar)) {
      jars.add(local.describe(path.toString()));
    }
    String className =
        verticle == null || verticle.isBlank() ? local.mainVerticle(jars.get(0)) : verticle;
    VertxOptionsFormat.Json json =
        VertxOptionsFormat.read(
            document("--conf", conf),
            document("--deployment-options", deploymentOptions),
            document("--vertx-options", vertxOptions));
    return Launch.ofVerticle(
        new VerticleSpec(
            className,
            jars.stream().map(FileRef::name).toList(),
            json.config(),
            jvmOptions,
            json.deploymentOptions(),
            json.vertxOptions()),
        jars);
  }

  private List<Path> classPath(String jar) throws IOException {
    List<Path> jars = new ArrayList<>(List.of(Path.of(jar)));
    jars.addAll(JarManifests.libraries(Path.of(jar)));
    for (Path lib : libs) {
      jars.addAll(
          Files.isDirectory(lib)
              ? Disk.list(lib).stream().filter(file -> file.toString().endsWith(".jar")).toList()
              : List.of(lib));
    }
    Set<Path> seen = new HashSet<>();
    return jars.stream().filter(each -> seen.add(each.toAbsolutePath().normalize())).toList();
  }

  private static Value document(String option, String jsonOrFile) {
    return jsonOrFile.stripLeading().matches("(?s)[{\\[].*")
        ? Documents.parse(option, jsonOrFile.getBytes(UTF_8))
        : Documents.read(Path.of(jsonOrFile));
  }
}
