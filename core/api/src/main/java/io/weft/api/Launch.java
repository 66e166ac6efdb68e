package io.weft.api;

import static java.util.Objects.requireNonNullElse;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What to run in a container.
 *
 * @param command the program and its arguments, or empty for a verticle. The command is not passed
 *     to a shell. With an image it replaces the image's CMD, and may be empty.
 * @param env variables to add to a clean environment
 * @param files what to put into the working directory before the process starts
 * @param timeout how long the process may run, or null for no limit
 * @param cpuCap whether the container's cpus are a hard limit instead of only a weight
 * @param verticle the verticle to deploy instead of a command, or null
 * @param serving the ports and checks of a container that serves requests, or null. A verticle must
 *     have them.
 * @param taskFiles the files that the task gets from other tasks and leaves for them
 * @param secrets the names of those variables whose values reports hide
 * @param nodeServices the names of the node services that the node must have, each with its payload
 * @param storedSecrets by variable, the name of the stored secret whose value the variable gets as
 *     the container starts
 * @param stdin the kind of standard input that a client streams to the task, or null for an empty
 *     one
 * @param image the image to run in, or null to run on the node's own files
 */
public record Launch(
    List<String> command,
    Map<String, String> env,
    List<FileRef> files,
    @Nullable Duration timeout,
    boolean cpuCap,
    @Nullable VerticleSpec verticle,
    @Nullable Serving serving,
    TaskFiles taskFiles,
    List<String> secrets,
    Map<String, String> nodeServices,
    Map<String, String> storedSecrets,
    @Nullable Stdin stdin,
    @Nullable Image image) {

  private static final int MAX_PAYLOAD_LENGTH = 256 * 1024;

  public Launch {
    command = List.copyOf(command);
    env = Collections.unmodifiableSortedMap(new TreeMap<>(env));
    files = List.copyOf(files);
    LaunchChecks.checkProgram(command, verticle, image);
    Checks.require(
        verticle == null || serving != null, "a verticle's launch needs its serving rules");
    Checks.require(timeout == null || timeout.toMillis() > 0, "the timeout must be longer than 0s");
    LaunchChecks.checkText(verticle == null ? command : verticle.jvmOptions(), env, image);
    LaunchChecks.checkFiles(files, verticle);
    secrets = secrets.stream().distinct().sorted().toList();
    Checks.require(env.keySet().containsAll(secrets), "a secret is not among the variables");
    nodeServices = Collections.unmodifiableSortedMap(new TreeMap<>(nodeServices));
    nodeServices.keySet().forEach(name -> Checks.identifier("a node service's name", name));
    Checks.range(
        "the length of the node services' payloads",
        nodeServices.values().stream().mapToLong(String::length).sum(),
        0,
        MAX_PAYLOAD_LENGTH);
    storedSecrets =
        LaunchChecks.checkStoredSecrets(requireNonNullElse(storedSecrets, Map.of()), env);
  }

  /** Creates a launch that names no stored secret and no image, and has an empty standard input. */
  public Launch(
      List<String> command,
      Map<String, String> env,
      List<FileRef> files,
      @Nullable Duration timeout,
      boolean cpuCap,
      @Nullable VerticleSpec verticle,
      @Nullable Serving serving,
      TaskFiles taskFiles,
      List<String> secrets,
      Map<String, String> nodeServices) {
    this(
        command,
        env,
        files,
        timeout,
        cpuCap,
        verticle,
        serving,
        taskFiles,
        secrets,
        nodeServices,
        Map.of(),
        null,
        null);
  }

  public static Launch of(String... command) {
    return of(List.of(command));
  }

  public static Launch of(List<String> command) {
    return new Launch(
        command, Map.of(), List.of(), null, false, null, null, TaskFiles.NONE, List.of(), Map.of());
  }

  /** Launches an image. Without a command, the image's own runs. */
  public static Launch ofImage(Image image, String... command) {
    return ofImage(image, List.of(command));
  }

  public static Launch ofImage(Image image, List<String> command) {
    return new Launch(
        command,
        Map.of(),
        List.of(),
        null,
        false,
        null,
        null,
        TaskFiles.NONE,
        List.of(),
        Map.of(),
        Map.of(),
        null,
        image);
  }

  /** Launches a verticle from these jars. {@code config} is a JSON object. */
  public static Launch ofVerticle(String className, List<FileRef> jars, String config) {
    return ofVerticle(
        new VerticleSpec(className, jars.stream().map(FileRef::name).toList(), config, List.of()),
        jars);
  }

  /** Launches a verticle. {@code files} must include the jars on the verticle's class path. */
  public static Launch ofVerticle(VerticleSpec verticle, List<FileRef> files) {
    return new Launch(
        List.of(),
        Map.of(),
        files,
        null,
        false,
        verticle,
        Serving.DEFAULT,
        TaskFiles.NONE,
        List.of(),
        Map.of());
  }

  public Launch withEnv(String name, String value) {
    return withEnv(Map.of(name, value));
  }

  /** Returns a copy with these environment variables added. */
  public Launch withEnv(Map<String, String> values) {
    Map<String, String> merged = new TreeMap<>(env);
    merged.putAll(values);
    Copy copy = new Copy();
    copy.env = merged;
    return copy.build();
  }

  /** Returns a copy with these files added. */
  public Launch withFiles(List<FileRef> added) {
    List<FileRef> merged = Stream.concat(files.stream(), added.stream()).toList();
    Copy copy = new Copy();
    copy.files = merged;
    return copy.build();
  }

  public Launch withCpuCap(boolean capped) {
    Copy copy = new Copy();
    copy.cpuCap = capped;
    return copy.build();
  }

  public Launch withServing(Serving rules) {
    Copy copy = new Copy();
    copy.serving = rules;
    return copy.build();
  }

  /**
   * Returns a copy with these environment variables added as secrets, whose values reports hide.
   */
  public Launch withSecrets(Map<String, String> values) {
    Map<String, String> merged = new TreeMap<>(env);
    merged.putAll(values);
    Copy copy = new Copy();
    copy.env = merged;
    copy.secrets = Stream.concat(secrets.stream(), values.keySet().stream()).toList();
    return copy.build();
  }

  /** Returns a copy with these variables added, each with the name of a stored secret. */
  public Launch withStoredSecrets(Map<String, String> names) {
    Map<String, String> merged = new TreeMap<>(storedSecrets);
    merged.putAll(names);
    Copy copy = new Copy();
    copy.storedSecrets = merged;
    return copy.build();
  }

  public Launch withNodeService(String name, String payload) {
    Map<String, String> merged = new TreeMap<>(nodeServices);
    merged.put(name, payload);
    Copy copy = new Copy();
    copy.nodeServices = merged;
    return copy.build();
  }

  public Launch withTimeout(@Nullable Duration limit) {
    Copy copy = new Copy();
    copy.timeout = limit;
    return copy.build();
  }

  /** Sets the inputs, each in the form that {@link Input#parse} reads. */
  public Launch withInputs(String... inputs) {
    return withTaskFiles(
        new TaskFiles(
            Stream.of(inputs).map(Input::parse).toList(),
            taskFiles.outputs(),
            taskFiles.checkpoint(),
            taskFiles.each()));
  }

  public Launch withOutputs(String... paths) {
    return withTaskFiles(
        new TaskFiles(
            taskFiles.inputs(), List.of(paths), taskFiles.checkpoint(), taskFiles.each()));
  }

  public Launch withCheckpoint(String path) {
    return withTaskFiles(
        new TaskFiles(taskFiles.inputs(), taskFiles.outputs(), path, taskFiles.each()));
  }

  public Launch withTaskFiles(TaskFiles newTaskFiles) {
    Copy copy = new Copy();
    copy.taskFiles = newTaskFiles;
    return copy.build();
  }

  public Launch withStdin(@Nullable Stdin kind) {
    Copy copy = new Copy();
    copy.stdin = kind;
    return copy.build();
  }

  public Launch withImage(@Nullable Image newImage) {
    Copy copy = new Copy();
    copy.image = newImage;
    return copy.build();
  }

  /** Returns a copy with a value in the place of each stored secret, given the secret's name. */
  public Launch withSecretsFilledIn(UnaryOperator<String> valueOf) {
    Copy copy = new Copy();
    copy.storedSecrets = Map.of();
    if (image != null && image.user() != null && image.storedPassword() != null) {
      copy.image = image.withLogin(image.user(), valueOf.apply(image.storedPassword()));
    }
    Map<String, String> values = new TreeMap<>(storedSecrets);
    values.replaceAll((variable, name) -> valueOf.apply(name));
    return copy.build().withSecrets(values);
  }

  /** Returns the names of the stored secrets that the variables and the image use. */
  public List<String> storedSecretNames() {
    return Stream.concat(
            storedSecrets.values().stream(),
            Stream.ofNullable(image).map(Image::storedPassword).filter(Objects::nonNull))
        .toList();
  }

  /** Returns the command, after the entrypoint if this launch replaces the image's. */
  public List<String> knownArguments() {
    List<String> entrypoint = image == null ? null : image.entrypoint();
    return entrypoint == null
        ? command
        : Stream.concat(entrypoint.stream(), command.stream()).toList();
  }

  /** Names the verticle, or else the image, or else the command's first word. */
  public String program() {
    if (verticle != null) {
      return verticle.displayName();
    }
    return image != null ? image.name() : command.get(0);
  }

  /**
   * The lowest version of Java that this launch needs of its node, or 0 if it needs none. An image
   * brings its own Java.
   */
  public int minJava() {
    if (image != null) {
      return 0;
    }
    Integer asked = serving == null ? null : serving.minJava();
    return Math.max(asked == null ? 0 : asked, verticle == null ? 0 : verticle.minJava());
  }

  /** Returns every uploaded file that this launch uses. */
  public List<FileRef> uploads() {
    return Stream.of(
            files.stream(),
            Stream.ofNullable(taskFiles.each()),
            Stream.ofNullable(image == null ? null : image.archive()))
        .flatMap(each -> each)
        .filter(file -> file.url() == null)
        .toList();
  }

  /** Returns the environment variables that are secrets, with their values. */
  public Map<String, String> secretValues() {
    Map<String, String> values = new TreeMap<>(env);
    values.keySet().retainAll(secrets);
    return values;
  }

  /** Names only the program, because anything else could hold a secret. */
  @Override
  public String toString() {
    return "the launch of " + program();
  }

  /**
   * Throws {@link IllegalArgumentException} if this launch could never start in a container of this
   * size.
   */
  public void checkFits(Resources size) {
    Checks.require(
        verticle == null || size.memoryBytes() >= VerticleSpec.MIN_MEMORY_BYTES,
        "a verticle needs at least " + Sizes.format(VerticleSpec.MIN_MEMORY_BYTES) + " of memory");
  }

  /** The fields of a copy, which a {@code with} method changes before they are checked. */
  private final class Copy {
    List<String> command = Launch.this.command;
    Map<String, String> env = Launch.this.env;
    List<FileRef> files = Launch.this.files;
    @Nullable Duration timeout = Launch.this.timeout;
    boolean cpuCap = Launch.this.cpuCap;
    @Nullable VerticleSpec verticle = Launch.this.verticle;
    @Nullable Serving serving = Launch.this.serving;
    TaskFiles taskFiles = Launch.this.taskFiles;
    List<String> secrets = Launch.this.secrets;
    Map<String, String> nodeServices = Launch.this.nodeServices;
    Map<String, String> storedSecrets = Launch.this.storedSecrets;
    @Nullable Stdin stdin = Launch.this.stdin;
    @Nullable Image image = Launch.this.image;

    Launch build() {
      return new Launch(
          command,
          env,
          files,
          timeout,
          cpuCap,
          verticle,
          serving,
          taskFiles,
          secrets,
          nodeServices,
          storedSecrets,
          stdin,
          image);
    }
  }
}
