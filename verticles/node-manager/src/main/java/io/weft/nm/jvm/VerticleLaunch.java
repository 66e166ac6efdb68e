package io.weft.nm.jvm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Sizes;
import io.weft.api.Usage;
import io.weft.api.VerticleSpec;
import io.weft.cluster.host.FileOwners;
import io.weft.container.ContainerMain;
import io.weft.container.VerticleJars;
import io.weft.container.link.Boot;
import io.weft.nm.launch.InstanceSetup;
import io.weft.nm.launch.LaunchContext;
import io.weft.nm.launch.LaunchFailure;
import io.weft.nm.launch.Placeholders;
import io.weft.nm.store.InstanceRecord;
import io.weft.nm.store.NodeFolder;
import io.weft.nm.users.Account;
import io.weft.sdk.internal.CodeJar;
import io.weft.sdk.internal.LinkCodec;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Prepares a verticle's JVM, and explains its end. These calls block. */
public final class VerticleLaunch {
  private static final int CODE_OUT_OF_HEAP = 3;
  private static final int MAX_READ_BYTES = 64 * 1024;
  private static final Pattern OUT_OF_HEAP =
      Pattern.compile("Terminating due to java.lang.OutOfMemoryError: (.*)");
  private static final Pattern STEERS_A_JVM = Pattern.compile("(_?JAVA|JDK|LD)_.*");

  private final NodeFolder folder;
  private final LaunchContext context;
  private final InstanceSetup setup;
  private final VerticleSpec verticle;
  private final Map<String, String> env;
  private final VerticleJars.Contents contents;
  private final List<String> jars;

  /** Refuses jars that do not hold the verticle. */
  public VerticleLaunch(
      NodeFolder folder, LaunchContext context, VerticleSpec verticle, Map<String, String> env)
      throws IOException {
    this.folder = folder;
    this.context = context;
    this.setup = requireNonNull(context.setup());
    this.verticle = verticle;
    this.env = env;
    this.jars = verticle.classPath().stream().map(name -> "./" + name).toList();
    this.contents =
        VerticleJars.check(
            verticle.classPath().stream().map(workDir()::resolve).toList(), verticle.className());
    if (context.occupant().account() != null) {
      requireRuntimeReadable();
    }
  }

  /**
   * A spare has Weft's own Vert.x and Jackson, no watchdog, none of the files that an option may
   * name, and no variable of the spec that differs by container.
   */
  public boolean suitsSpareJvm() {
    return (contents == VerticleJars.Contents.PLAIN
            || contents == VerticleJars.Contents.OLD_JACKSON)
        && setup.lease() == null
        && verticle.jvmOptions().isEmpty()
        && !Placeholders.areInEnvOf(context.work().launch())
        && env.keySet().stream().noneMatch(STEERS_A_JVM.asMatchPredicate());
  }

  public List<String> command() throws LaunchFailure {
    return JvmCommand.of(
        context.grant().resources().memoryBytes(),
        workDir(),
        new Placeholders(env).options(verticle.jvmOptions()),
        env,
        contents,
        jars);
  }

  public void writeBoot(boolean forSpare) throws IOException {
    InstanceRecord instance = setup.record();
    Boot boot =
        new Boot(
            context.grant().id(),
            verticle.className(),
            forSpare || contents == VerticleJars.Contents.OLD_JACKSON ? jars : List.of(),
            new Placeholders(env).config(verticle.config()),
            setup.bindHost(),
            instance.endpoint().host(),
            instance.busPort(),
            setup.tls(),
            instance.rules().stopGrace().toMillis(),
            context.work().master());
    writeForJvm(Boot.FILE, LinkCodec.encode(boot, Boot.class).getBytes());
    writeForJvm(Boot.TERMINATION_MESSAGE, new byte[0]);
  }

  /** What the JVM's files say about an exit that its code alone does not. */
  public static Optional<Exit> explain(
      Path stdout, Path porch, int code, long limitBytes, Usage usage) {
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
      Boot.TerminationMessage words =
          LinkCodec.decode(
              tail(porch.resolve(Boot.TERMINATION_MESSAGE)), Boot.TerminationMessage.class);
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
      if (Files.exists(needed) && !FileOwners.othersCanRead(needed)) {
        throw new IOException(
            "verticles run as other users, who cannot read "
                + needed
                + "; install Java and Weft where all may read them, such as /opt");
      }
    }
  }

  private Path workDir() {
    return folder.workDir(context.grant().id());
  }

  private void writeForJvm(String name, byte[] content) throws IOException {
    Path file = folder.porch(context.grant().id()).resolve(name);
    Account account = context.occupant().account();
    Files.write(
        Files.createFile(
            file,
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------"))),
        content);
    if (account != null) {
      account.receive(file, "rw-------");
    }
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
