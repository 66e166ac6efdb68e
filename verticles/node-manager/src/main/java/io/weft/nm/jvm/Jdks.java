package io.weft.nm.jvm;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import io.weft.cluster.host.Disk;
import io.weft.cluster.host.FileOwners;
import io.weft.protocol.Jdk;
import io.weft.protocol.document.Section;
import io.weft.protocol.document.TextFiles;
import io.weft.protocol.document.Value;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * The JDKs that a node can give to containers. A container asks for a lowest version, so a JDK that
 * is no newer than the node's own is of no use, and is left out.
 *
 * @param usable the node's own JDK, and then one of each newer version, in order
 * @param unreadable newer JDKs that containers' users cannot read
 */
public record Jdks(List<Jdk> usable, List<Jdk> unreadable) {
  public static final Jdk OWN =
      new Jdk(Runtime.version().feature(), System.getProperty("java.home"));

  private static final Path USUAL_FOLDER = Path.of("/usr/lib/jvm");
  private static final Pattern VERSION = Pattern.compile("(?m)^JAVA_VERSION=\"?(\\d{1,3})\\b");
  private static final Pattern MACHINE = Pattern.compile("(?m)^OS_ARCH=\"?(\\w+)");

  /**
   * Reads the setting {@code jdks}, in which each entry is a JDK or a folder of JDKs. This blocks,
   * but starts no JVM: a JDK's {@code release} file has its version.
   */
  public static Jdks read(Section settings, Path file, boolean forOtherUsers) {
    List<Jdk> found = new ArrayList<>();
    if (settings.find("jdks").isEmpty()) {
      found.addAll(in(USUAL_FOLDER));
    }
    for (Value entry : settings.at("jdks").items()) {
      Path folder = entry.as(TextFiles.pathBeside(file));
      List<Jdk> jdks = in(folder);
      if (jdks.isEmpty() && !folder.equals(USUAL_FOLDER)) {
        throw entry.refusal(
            folder
                + " is no JDK for this machine, and holds none; name the folder that has 'release' and 'bin/java'");
      }
      found.addAll(jdks);
    }
    Map<Boolean, List<Jdk>> byReadable =
        found.stream()
            .filter(jdk -> jdk.version() > OWN.version())
            .distinct()
            .collect(Collectors.partitioningBy(jdk -> !forOtherUsers || othersCanRead(jdk)));
    Map<Integer, Jdk> byVersion = new TreeMap<>(Map.of(OWN.version(), OWN));
    requireNonNull(byReadable.get(true)).forEach(jdk -> byVersion.putIfAbsent(jdk.version(), jdk));
    return new Jdks(
        List.copyOf(byVersion.values()), List.copyOf(requireNonNull(byReadable.get(false))));
  }

  /** The node's own JDK if that suffices, and otherwise the oldest that does. */
  public Optional<Jdk> atLeast(int version) {
    return usable.stream().filter(jdk -> jdk.version() >= version).findFirst();
  }

  private static List<Jdk> in(Path folder) {
    try {
      return at(folder)
          .map(List::of)
          .orElse(Disk.list(folder).stream().flatMap(each -> at(each).stream()).toList());
    } catch (IOException noFolder) {
      return List.of();
    }
  }

  private static Optional<Jdk> at(Path home) {
    try {
      String release = Files.readString(home.resolve("release"), ISO_8859_1);
      Matcher version = VERSION.matcher(release);
      return version.find()
              && isForThisMachine(release)
              && Files.isExecutable(home.resolve("bin/java"))
          ? Optional.of(new Jdk(Integer.parseInt(version.group(1)), home.toRealPath().toString()))
          : Optional.empty();
    } catch (IOException noJdk) {
      return Optional.empty();
    }
  }

  /** Debian puts the JDKs of all architectures into one folder. */
  private static boolean isForThisMachine(String release) {
    Matcher machine = MACHINE.matcher(release);
    return !machine.find()
        || machine
            .group(1)
            .replace("x86_64", "amd64")
            .equals(System.getProperty("os.arch").replace("x86_64", "amd64"));
  }

  private static boolean othersCanRead(Jdk jdk) {
    try {
      return FileOwners.othersCanRead(Path.of(jdk.home(), "bin", "java"));
    } catch (IOException e) {
      return false;
    }
  }
}
