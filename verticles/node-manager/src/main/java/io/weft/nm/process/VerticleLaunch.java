package io.weft.nm.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Refusal;
import io.weft.api.Sizes;
import io.weft.api.Usage;
import io.weft.api.VerticleSpec;
import io.weft.cluster.Owners;
import io.weft.container.ContainerMain;
import io.weft.container.VerticleJars;
import io.weft.container.link.Boot;
import io.weft.nm.users.Account;
import io.weft.protocol.Grant;
import io.weft.sdk.internal.CodeJar;
import io.weft.sdk.internal.LinkCodec;
import java.io.File;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.text.StringEscapeUtils;
import org.jspecify.annotations.Nullable;

/** Prepares a verticle's JVM, and explains its end. These calls block. */
public final class VerticleLaunch {
  /**
   * Below it, the parallel collectors' threads and tables cost more than their shorter pauses save.
   */
  private static final long SERIAL_COLLECTOR_BELOW = 2 * Sizes.GIB;

  private static final int CODE_OUT_OF_HEAP = 3;
  private static final int MAX_READ_BYTES = 64 * 1024;
  private static final Pattern OUT_OF_HEAP =
      Pattern.compile("Terminating due to java.lang.OutOfMemoryError: (.*)");
  private static final List<Class<?>> ONE_OF_EACH_OWN_JAR =
      List.of(Refusal.class, ContainerMain.class, Grant.class, CodeJar.class, Nullable.class);
  private static final Pattern VERTX_JARS = Pattern.compile("(vertx-core|netty)-.*");
  private static final Pattern JACKSON_JARS =
      Pattern.compile("jackson-(core|databind|annotations)-.*");
  private static final Pattern VARIABLE = Pattern.compile("\\$\\{(WEFT_(?!WORK_DIR)\\w+)}");
  private static final Pattern WHOLE_VALUE =
      Pattern.compile("(?<=[:,\\[])\"" + VARIABLE + "\"(?!:)");

  private VerticleLaunch() {}

  /** Returns the command. */
  static List<String> prepare(
      NodeFolder folder, Departure departure, VerticleSpec verticle, Map<String, String> env)
      throws IOException {
    Grant grant = departure.grant();
    InstanceSetup setup = requireNonNull(departure.setup());
    Path workDir = folder.workDir(grant.id());
    VerticleJars.Contents contents =
        VerticleJars.check(
            verticle.classPath().stream().map(workDir::resolve).toList(), verticle.className());
    List<String> jars = verticle.classPath().stream().map(name -> "./" + name).toList();
    InstanceRecord instance = setup.record();
    Boot boot =
        new Boot(
            grant.id(),
            verticle.className(),
            contents == VerticleJars.Contents.OLD_JACKSON ? jars : List.of(),
            filledIn(verticle.config(), env),
            setup.bindHost(),
            instance.endpoint().host(),
            instance.busPort(),
            setup.tls(),
            instance.rules().stopGrace().toMillis(),
            departure.work().master());
    Account account = departure.occupant().account();
    writeForJvm(
        folder.porch(grant.id()).resolve(Boot.FILE),
        LinkCodec.encode(boot, Boot.class).getBytes(),
        account);
    writeForJvm(folder.porch(grant.id()).resolve(Boot.LAST_WORDS), new byte[0], account);
    if (account != null) {
      requireRuntimeReadable();
    }

    List<String> command =
        new ArrayList<>(
            List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString()));
    if (verticle.jvmOptions().stream().noneMatch(option -> option.contains("Archive"))) {
      command.addAll(archiveOptions());
    }
    command.addAll(options(grant.resources().memoryBytes(), verticle.jvmOptions(), workDir));
    command.addAll(
        List.of(
            "-cp",
            String.join(File.pathSeparator, classPath(contents, jars)),
            ContainerMain.class.getName()));
    return command;
  }

  /** What the JVM's files say about an exit that its code alone does not. */
  static Optional<Exit> explain(Path stdout, Path porch, int code, long limitBytes, Usage usage) {
    String limit = " (limit " + Sizes.format(limitBytes) + ")";
    if (code == CODE_OUT_OF_HEAP) {
      Matcher outOfHeap = OUT_OF_HEAP.matcher(new String(tail(stdout), UTF_8));
      if (outOfHeap.find()) {
        return Optional.of(
            new Exit(
                ExitCause.OUT_OF_MEMORY,
                Exit.CODE_KILLED,
                "ran out of heap: " + outOfHeap.group(1) + limit,
                usage));
      }
    }
    try {
      Boot.LastWords words =
          LinkCodec.decode(tail(porch.resolve(Boot.LAST_WORDS)), Boot.LastWords.class);
      return Optional.of(
          words.outOfMemory()
              ? new Exit(
                  ExitCause.OUT_OF_MEMORY,
                  Exit.CODE_KILLED,
                  "ran out of memory inside the JVM: " + words.message() + limit,
                  usage)
              : new Exit(
                  words.hadStarted() ? ExitCause.EXITED : ExitCause.LAUNCH_FAILED,
                  code,
                  (words.hadStarted() ? "threw " : "could not start: ") + words.message(),
                  usage));
    } catch (IllegalArgumentException leftNone) {
      return Optional.empty();
    }
  }

  /** Throws unless other users can read this JDK and this distribution. */
  public static void requireRuntimeReadable() throws IOException {
    for (Path needed :
        List.of(
            Path.of(System.getProperty("java.home"), "release"),
            CodeJar.locationOf(ContainerMain.class))) {
      if (Files.exists(needed) && !Owners.othersCanRead(needed)) {
        throw new IOException(
            "verticles run as other users, who cannot read "
                + needed
                + "; install Java and Weft where all may read them, such as /opt");
      }
    }
  }

  private static void writeForJvm(Path file, byte[] content, @Nullable Account account)
      throws IOException {
    Files.write(
        Files.createFile(
            file,
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------"))),
        content);
    if (account != null) {
      account.receive(file, "rw-------");
    }
  }

  /** Puts in Weft's variables. A value that is nothing but a number's variable becomes a number. */
  static String filledIn(String config, Map<String, String> env) {
    String numbers =
        WHOLE_VALUE
            .matcher(config)
            .replaceAll(
                found -> {
                  String value = env.getOrDefault(found.group(1), "");
                  return Matcher.quoteReplacement(
                      value.matches("0|[1-9]\\d{0,17}") ? value : found.group());
                });
    return VARIABLE
        .matcher(numbers)
        .replaceAll(
            found -> {
              String value = env.get(found.group(1));
              return Matcher.quoteReplacement(
                  value == null ? found.group() : StringEscapeUtils.escapeJson(value));
            });
  }

  /**
   * One class path, as the verticle would have by itself. Only a Jackson that is too old for Vert.x
   * is kept apart.
   */
  private static List<String> classPath(VerticleJars.Contents contents, List<String> users) {
    List<List<String>> parts =
        switch (contents) {
          case PLAIN -> List.of(ownJars(VERTX_JARS), ownJars(JACKSON_JARS), users);
          case JACKSON -> List.of(ownJars(VERTX_JARS), users, ownJars(JACKSON_JARS));
          case OLD_JACKSON -> List.of(ownJars(VERTX_JARS), ownJars(JACKSON_JARS));
          case VERTX -> List.of(users);
        };
    return Stream.concat(
            ONE_OF_EACH_OWN_JAR.stream().map(type -> CodeJar.locationOf(type).toString()),
            parts.stream().flatMap(List::stream))
        .toList();
  }

  private static List<String> options(long limitBytes, List<String> users, Path workDir) {
    JvmSizes sizes = JvmSizes.within(limitBytes);
    List<String> options = new ArrayList<>();
    if (limitBytes < SERIAL_COLLECTOR_BELOW
        && users.stream().noneMatch(option -> option.matches("-XX:\\+Use\\w+GC"))) {
      options.add("-XX:+UseSerialGC");
    }
    // Left alone, the young generation stays at 2 MiB, which costs a busy bus a tenth of its speed.
    if (users.stream().noneMatch(option -> option.matches("-Xmx.*|-XX:MaxHeapSize.*"))) {
      options.add("-Xms" + sizes.heapBytes() / 3 / Sizes.MIB + "m");
    }
    options.addAll(
        List.of(
            "-Xmx" + sizes.heapBytes() / Sizes.MIB + "m",
            "-XX:MaxDirectMemorySize=" + sizes.directBytes() / Sizes.MIB + "m",
            "-XX:+ExitOnOutOfMemoryError",
            "-XX:-UsePerfData",
            "-Dfile.encoding=UTF-8",
            "-Djava.io.tmpdir=" + workDir));
    options.addAll(users);
    return options;
  }

  /**
   * That of {@code weft warm-up}. The JVM would complain on standard output about one that does not
   * fit.
   */
  private static List<String> archiveOptions() {
    Path archive = Path.of(System.getProperty("weft.root", ""), "archives", "verticle.jsa");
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

  /** The end of a plain file, or nothing. The container may have put anything in its place. */
  private static byte[] tail(Path file) {
    if (!Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)) {
      return new byte[0];
    }
    try (SeekableByteChannel channel =
        Files.newByteChannel(file, StandardOpenOption.READ, LinkOption.NOFOLLOW_LINKS)) {
      return Channels.newInputStream(channel.position(Math.max(0, channel.size() - MAX_READ_BYTES)))
          .readNBytes(MAX_READ_BYTES);
    } catch (IOException unreadable) {
      return new byte[0];
    }
  }
}
