package io.weft.it.support;

import io.weft.cluster.host.Disk;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.jar.JarFile;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;

/** Makes the jars that users would. Contents are maps from an entry's name to its bytes. */
public final class Jars {
  private static final Path CLASSES = Weft.PROJECT.resolve("it-tests/target/test-classes");

  private Jars() {}

  /** The tests' own verticles, which need nothing but vertx-core and the SDK. */
  public static Map<String, byte[]> verticles() {
    Map<String, byte[]> entries = new TreeMap<>();
    try {
      for (Path file : Disk.list(CLASSES.resolve("io/weft/it/verticles"))) {
        entries.put(CLASSES.relativize(file).toString(), Files.readAllBytes(file));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return entries;
  }

  /** The distribution's libraries whose names match. */
  public static List<Path> libraries(String names) throws IOException {
    return Disk.list(Weft.DISTRIBUTION.resolve("lib")).stream()
        .filter(jar -> jar.getFileName().toString().matches(names))
        .toList();
  }

  public static Map<String, byte[]> unpacked(List<Path> jars) throws IOException {
    Map<String, byte[]> entries = new TreeMap<>();
    for (Path jar : jars) {
      try (ZipFile zip = new ZipFile(jar.toFile())) {
        for (ZipEntry entry : Collections.list(zip.entries())) {
          entries.put(entry.getName(), zip.getInputStream(entry).readAllBytes());
        }
      }
    }
    entries.remove(JarFile.MANIFEST_NAME);
    return entries;
  }

  /** Jackson without the classes by which Weft knows a version that Vert.x can use. */
  public static Map<String, byte[]> oldJackson() throws IOException {
    Map<String, byte[]> entries = unpacked(libraries("jackson-.*"));
    entries.keySet().removeIf(name -> name.contains("RecyclerPool"));
    return entries;
  }

  @SafeVarargs
  public static void write(Path jar, Map<String, byte[]>... contents) {
    Map<String, byte[]> entries = new TreeMap<>();
    Stream.of(contents).forEach(entries::putAll);
    try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(jar))) {
      for (Map.Entry<String, byte[]> entry : entries.entrySet()) {
        zip.putNextEntry(new ZipEntry(entry.getKey()));
        zip.write(entry.getValue());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * Compiles a project's example scheduler plugin, and puts it where the user's daemons find it.
   */
  public static void installExamplePlugin(Weft weft, Path project, String classPath)
      throws IOException {
    Path source = project.resolve("scheduler-plugins/example/src/main");
    Path tools = Path.of(System.getProperty("java.home"), "bin");
    Files.createDirectories(weft.path("home/plugins"));
    weft.exec(
            tools + "/javac",
            "-cp",
            classPath,
            "-d",
            "classes",
            source + "/java/com/example/shortest/ShortestFirst.java")
        .exitsWith(0);
    weft.exec(
            tools + "/jar",
            "cf",
            "home/plugins/shortest.jar",
            "-C",
            "classes",
            ".",
            "-C",
            source + "/resources",
            ".")
        .exitsWith(0);
  }
}
