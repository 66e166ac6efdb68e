package io.weft.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A Vert.x verticle that gets a JVM of its own.
 *
 * @param className the verticle's class, or {@link #MAIN_VERTICLE}
 * @param classPath the names of the shipped jars that hold the verticle and its libraries
 * @param config a JSON object, which becomes the verticle's {@code config()}
 * @param jvmOptions options for the JVM. They come after Weft's own options, and so override them.
 * @param deploymentOptions Vert.x's JSON for the verticle's {@code DeploymentOptions}
 * @param vertxOptions Vert.x's JSON for the JVM's {@code VertxOptions}
 */
public record VerticleSpec(
    String className,
    List<String> classPath,
    String config,
    List<String> jvmOptions,
    String deploymentOptions,
    String vertxOptions) {
  public static final Resources DEFAULT_SIZE = Resources.of(256 * Sizes.MIB, 0.5);

  /** Stands for the class that the first jar's manifest names as its {@code Main-Verticle}. */
  public static final String MAIN_VERTICLE = "";

  /** The options of a verticle that leaves all to Vert.x's defaults. */
  public static final String NO_OPTIONS = "{}";

  /** A JVM that runs Vert.x cannot start with less memory than this. */
  static final long MIN_MEMORY_BYTES = 64 * Sizes.MIB;

  private static final long MAX_CONFIG_BYTES = 64 * Sizes.KIB;
  private static final int VIRTUAL_THREADS_JAVA = 21;
  private static final Pattern VIRTUAL_THREADS =
      Pattern.compile("\"threadingModel\"\\s*:\\s*\"VIRTUAL_THREAD\"");

  public VerticleSpec {
    if (!className.equals(MAIN_VERTICLE)) {
      Checks.singleLine("the verticle's class", className, 1000);
    }
    classPath = List.copyOf(classPath);
    jvmOptions = List.copyOf(jvmOptions);
    Checks.require(!classPath.isEmpty(), "a verticle needs a jar");
    for (String jar : classPath) {
      Checks.require(
          !jar.contains(":") && !jar.equals("*"),
          "Java cannot have '" + jar + "' on a class path; rename the file");
    }
    for (String option : jvmOptions) {
      Checks.require(
          option.startsWith("-"), "'" + option + "' is not a JVM option, which begins with '-'");
    }
    Checks.require(
        config.getBytes(UTF_8).length <= MAX_CONFIG_BYTES,
        "the config is over the limit of "
            + Sizes.format(MAX_CONFIG_BYTES)
            + "; ship a file instead");
    // What release 0.1.0 stored, and what its masters send, has neither of these.
    deploymentOptions = orNone(deploymentOptions);
    vertxOptions = orNone(vertxOptions);
    Checks.require(
        (deploymentOptions + vertxOptions).getBytes(UTF_8).length <= MAX_CONFIG_BYTES,
        "deploymentOptions and vertxOptions are over the limit of "
            + Sizes.format(MAX_CONFIG_BYTES));
  }

  /** Creates a verticle with Vert.x's default options. */
  public VerticleSpec(
      String className, List<String> classPath, String config, List<String> jvmOptions) {
    this(className, classPath, config, jvmOptions, NO_OPTIONS, NO_OPTIONS);
  }

  /** Whether it has {@code deploymentOptions} or {@code vertxOptions}. */
  public boolean hasOptions() {
    return !deploymentOptions.equals(NO_OPTIONS) || !vertxOptions.equals(NO_OPTIONS);
  }

  /** The lowest version of Java that has its threading model, or 0 if any has. */
  int minJava() {
    return VIRTUAL_THREADS.matcher(deploymentOptions).find() ? VIRTUAL_THREADS_JAVA : 0;
  }

  /** Whether the class is still to be read from the jar's manifest. */
  public boolean needsManifest() {
    return className.equals(MAIN_VERTICLE);
  }

  /** The verticle's class, or its jar while the class is not known. It is meant for messages. */
  public String displayName() {
    return needsManifest() ? "the Main-Verticle of " + classPath.get(0) : className;
  }

  private static String orNone(@Nullable String options) {
    return options == null || options.isEmpty() ? NO_OPTIONS : options;
  }
}
