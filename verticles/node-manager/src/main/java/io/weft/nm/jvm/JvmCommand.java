package io.weft.nm.jvm;

import io.weft.api.Refusal;
import io.weft.api.Sizes;
import io.weft.container.ContainerMain;
import io.weft.container.SpareMain;
import io.weft.container.VerticleJars;
import io.weft.nm.store.NodeFolder;
import io.weft.protocol.Grant;
import io.weft.protocol.Jdk;
import io.weft.proxy.ProxyMain;
import io.weft.sdk.internal.CodeJar;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Builds the command line of a verticle's JVM. */
public final class JvmCommand {
  /**
   * Below this limit, the parallel collectors' threads and tables cost more than their shorter
   * pauses save.
   */
  private static final long SERIAL_COLLECTOR_BELOW = 2 * Sizes.GIB;

  private static final List<Class<?>> CLASS_IN_EACH_WEFT_JAR =
      List.of(Refusal.class, ContainerMain.class, Grant.class, CodeJar.class, Nullable.class);
  private static final Pattern VERTX_JARS = Pattern.compile("(vertx-core|netty)-.*");
  private static final Pattern JACKSON_JARS =
      Pattern.compile("jackson-(core|databind|annotations)-.*");

  private static final Pattern COLLECTOR = Pattern.compile("-XX:\\+Use\\w+GC");
  private static final List<String> OPTION_VARIABLES =
      List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS");

  private JvmCommand() {}

  /** {@code jdk} is null for the {@code java} on the container's own path. */
  public static List<String> of(
      @Nullable Jdk jdk,
      long limitBytes,
      Path workDir,
      List<String> jvmOptions,
      Map<String, String> env,
      VerticleJars.Contents contents,
      List<String> jars,
      boolean tls) {
    List<String> options = options(limitBytes, jvmOptions, env, workDir, tls);
    if (!Jdks.OWN.equals(jdk)) {
      // Another JDK cannot use the archive, and would then go without its own too.
      options.removeAll(archiveOptions(tls));
    }
    return command(jdk, options, classPath(contents, jars), ContainerMain.class);
  }

  public static List<String> ofSpare(long limitBytes, Path workDir, boolean tls) {
    return command(
        Jdks.OWN,
        options(limitBytes, List.of(SpareMain.JVM_OPTION), Map.of(), workDir, tls),
        classPath(VerticleJars.Contents.PLAIN, List.of()),
        SpareMain.class);
  }

  public static List<String> ofProxy(long limitBytes, Path workDir) {
    List<String> jars =
        ProxyMain.classInEachJar().stream()
            .map(type -> CodeJar.locationOf(type).toString())
            .toList();
    return command(
        Jdks.OWN,
        options(limitBytes, ProxyMain.jvmOptions(), Map.of(), workDir, false),
        classPath(VerticleJars.Contents.PLAIN, jars),
        ProxyMain.class);
  }

  /** Every jar of Weft's own that may be on a verticle's class path. */
  public static List<Path> weftsJars() {
    return classPath(VerticleJars.Contents.PLAIN, List.of()).stream().map(Path::of).toList();
  }

  /** TLS doubles the archive, which would add 10 MiB to a JVM whose bus has none. */
  public static String archiveName(boolean tls) {
    return tls ? "verticle-tls.jsa" : "verticle.jsa";
  }

  private static List<String> command(
      @Nullable Jdk jdk, List<String> options, List<String> classPath, Class<?> main) {
    List<String> command = new ArrayList<>();
    command.add(jdk == null ? "java" : Path.of(jdk.home(), "bin", "java").toString());
    command.addAll(options);
    command.addAll(List.of("-cp", String.join(File.pathSeparator, classPath), main.getName()));
    return command;
  }

  /**
   * Builds a single class path, as the verticle would have if it ran by itself. Only jars with a
   * Jackson that is too old for Vert.x are left off, and are loaded separately.
   */
  private static List<String> classPath(VerticleJars.Contents contents, List<String> userJars) {
    List<List<String>> parts =
        switch (contents) {
          case PLAIN -> List.of(ownJars(VERTX_JARS), ownJars(JACKSON_JARS), userJars);
          case JACKSON -> List.of(ownJars(VERTX_JARS), userJars, ownJars(JACKSON_JARS));
          case OLD_JACKSON -> List.of(ownJars(VERTX_JARS), ownJars(JACKSON_JARS));
          case VERTX -> List.of(userJars);
        };
    return Stream.concat(
            CLASS_IN_EACH_WEFT_JAR.stream().map(type -> CodeJar.locationOf(type).toString()),
            parts.stream().flatMap(List::stream))
        .toList();
  }

  private static List<String> options(
      long limitBytes,
      List<String> userOptions,
      Map<String, String> env,
      Path workDir,
      boolean tls) {
    JvmSizes sizes = JvmSizes.within(limitBytes);
    List<String> options = new ArrayList<>();
    if (userOptions.stream().noneMatch(option -> option.contains("Archive"))) {
      options.addAll(archiveOptions(tls));
    }
    if (limitBytes < SERIAL_COLLECTOR_BELOW
        && Stream.concat(
                userOptions.stream(),
                OPTION_VARIABLES.stream().map(name -> env.getOrDefault(name, "")))
            .noneMatch(COLLECTOR.asPredicate())) {
      options.add("-XX:+UseSerialGC");
    }
    // Without -Xms, the young generation stays at 2 MiB, which costs a busy bus a tenth of its
    // speed.
    if (userOptions.stream().noneMatch(option -> option.matches("-Xmx.*|-XX:MaxHeapSize.*"))) {
      options.add("-Xms" + sizes.heapBytes() / 3 / Sizes.MIB + "m");
    }
    options.addAll(
        List.of(
            "-Xmx" + sizes.heapBytes() / Sizes.MIB + "m",
            "-XX:MaxDirectMemorySize=" + sizes.directBytes() / Sizes.MIB + "m",
            "-XX:+ExitOnOutOfMemoryError",
            "-XX:-UsePerfData",
            "-Dfile.encoding=UTF-8",
            "-Djava.io.tmpdir=" + NodeFolder.tempDirBeside(workDir)));
    options.addAll(userOptions);
    return options;
  }

  /**
   * The options for the class archive that {@code weft warm-up} makes. Its logging is off, since
   * the JVM would complain on standard output about an archive that does not fit.
   */
  private static List<String> archiveOptions(boolean tls) {
    Path archive = Path.of(System.getProperty("weft.root", ""), "archives", archiveName(tls));
    return Files.isReadable(archive)
        ? List.of("-XX:SharedArchiveFile=" + archive, "-Xlog:cds*=off")
        : List.of();
  }

  private static List<String> ownJars(Pattern names) {
    return Pattern.compile(File.pathSeparator)
        .splitAsStream(System.getProperty("java.class.path"))
        .map(Path::of)
        .filter(jar -> names.matcher(String.valueOf(jar.getFileName())).matches())
        .map(jar -> jar.toAbsolutePath().toString())
        .sorted()
        .toList();
  }
}
