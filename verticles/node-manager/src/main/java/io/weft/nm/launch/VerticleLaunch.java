package io.weft.nm.launch;

import static java.util.Objects.requireNonNull;

import io.weft.api.Refusal;
import io.weft.api.VerticleSpec;
import io.weft.cluster.host.FileOwners;
import io.weft.cluster.security.CertificateAuthority;
import io.weft.container.ContainerMain;
import io.weft.container.VerticleJars;
import io.weft.container.WarmupVerticle;
import io.weft.container.link.Boot;
import io.weft.nm.jvm.Jdks;
import io.weft.nm.jvm.JvmCommand;
import io.weft.nm.store.InstanceRecord;
import io.weft.nm.store.NodeFolder;
import io.weft.nm.users.Account;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.Jdk;
import io.weft.protocol.archive.JarManifests;
import io.weft.protocol.document.VertxOptionsFormat;
import io.weft.sdk.internal.CodeJar;
import io.weft.sdk.internal.LinkCodec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.SecureRandom;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Prepares the command and the input with which a verticle's JVM starts. These calls block. */
public final class VerticleLaunch {

  private static final Pattern JVM_VARIABLE = Pattern.compile("(_?JAVA|JDK|LD)_.*");

  private final NodeFolder folder;
  private final LaunchContext context;
  private final InstanceSetup setup;
  private final VerticleSpec verticle;
  private final String className;
  private final Map<String, String> env;
  private final VerticleJars.Contents contents;
  private final List<String> jars;
  private final Jdk jdk;

  /**
   * Refuses jars that do not hold the verticle. A verticle that was compiled for a newer Java than
   * {@code asked} gets that, if the node has it.
   */
  VerticleLaunch(
      NodeFolder folder,
      LaunchContext context,
      VerticleSpec verticle,
      Map<String, String> env,
      Jdk asked,
      Jdks jdks)
      throws IOException {
    this.folder = folder;
    this.context = context;
    this.setup = requireNonNull(context.setup());
    this.verticle = verticle;
    this.env = env;
    this.jars = verticle.classPath().stream().map(name -> "./" + name).toList();
    List<Path> paths = verticle.classPath().stream().map(workDir()::resolve).toList();
    this.className = verticle.needsManifest() ? mainVerticle(paths.get(0)) : verticle.className();
    this.contents = VerticleJars.check(paths, className);
    this.jdk =
        jdks.atLeast(asked.version() + 1).isEmpty()
            ? asked
            : jdks.atLeast(Math.max(asked.version(), VerticleJars.javaVersionOf(paths, className)))
                .orElse(asked);
    if (context.owner().account() != null) {
      requireRuntimeReadable();
    }
  }

  /**
   * Whether the verticle can run on a spare JVM. A spare has the node's own JDK, Vert.x and Jackson
   * and no watchdog, and its supervisor has no check. It also lacks the files that a JVM option may
   * name, and any variable of the spec that differs by container. Its Vert.x could not find a
   * library that {@code vertxOptions} turn on.
   */
  boolean suitsSpareJvm() {
    return (contents == VerticleJars.Contents.PLAIN
            || contents == VerticleJars.Contents.OLD_JACKSON)
        && context.image() == null
        && setup.lease() == null
        && !setup.record().rules().checksByCommand()
        && jdk.equals(Jdks.OWN)
        && verticle.vertxOptions().equals(VerticleSpec.NO_OPTIONS)
        && verticle.jvmOptions().isEmpty()
        && !Placeholders.areInEnvOf(context.work().launch())
        && env.keySet().stream().noneMatch(JVM_VARIABLE.asMatchPredicate());
  }

  List<String> command() throws LaunchFailure {
    return JvmCommand.of(
        context.image() == null ? jdk : null,
        context.grant().resources().memoryBytes(),
        workDir(),
        new Placeholders(env).options(verticle.jvmOptions()),
        env,
        contents,
        jars,
        setup.tls() != null);
  }

  /** Returns the {@link Boot} record, which the JVM reads from its standard input. */
  byte[] boot(boolean forSpare) throws LaunchFailure {
    InstanceRecord instance = setup.record();
    String deploymentOptions = new Placeholders(env).config(verticle.deploymentOptions());
    String vertxOptions = new Placeholders(env).config(verticle.vertxOptions());
    if ((verticle.deploymentOptions() + verticle.vertxOptions()).contains("${")) {
      VertxOptionsFormat.checkFilledIn(deploymentOptions, vertxOptions);
    }
    Boot boot =
        new Boot(
            context.grant().id(),
            className,
            forSpare || contents == VerticleJars.Contents.OLD_JACKSON ? jars : List.of(),
            new Placeholders(env).config(verticle.config()),
            setup.bindHost(),
            instance.endpoint().host(),
            instance.busPort(),
            setup.tls(),
            instance.rules().stopGrace().toMillis(),
            context.work().master(),
            setup.key(),
            deploymentOptions,
            vertxOptions);
    return LinkCodec.encode(boot, Boot.class).getBytes();
  }

  /** The JVM's user could not create the file, since the folder is the node's. */
  static void createTerminationFile(Path containerDir, @Nullable Account account)
      throws IOException {
    Path file = containerDir.resolve(Boot.TERMINATION_MESSAGE);
    Files.createFile(
        file, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
    if (account != null) {
      account.giveFile(file, "rw-------");
    }
  }

  /** Returns the {@link WarmupVerticle}'s config. Its keys for TLS are of no cluster. */
  public static String warmupConfig(boolean tls) {
    if (!tls) {
      return WarmupVerticle.config(null);
    }
    byte[] secret = new byte[ClusterKey.LENGTH_BYTES];
    new SecureRandom().nextBytes(secret);
    CertificateAuthority.Identity issued =
        CertificateAuthority.ofBus(new ClusterKey(secret), "warm-up").issueNameless();
    return WarmupVerticle.config(
        new Boot.Tls(issued.key(), issued.certificate(), issued.authority()));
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

  private static String mainVerticle(Path jar) {
    try {
      return JarManifests.mainVerticle(jar, String.valueOf(jar.getFileName()));
    } catch (IllegalArgumentException none) {
      throw Refusal.invalid(String.valueOf(none.getMessage()));
    }
  }

  private Path workDir() {
    return folder.workDir(context.grant().id());
  }
}
