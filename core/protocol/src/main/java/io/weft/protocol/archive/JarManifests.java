package io.weft.protocol.archive;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.jar.Attributes;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import java.util.regex.Pattern;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** Reads the manifests of users' jars. These calls block. */
public final class JarManifests {
  /** A signed jar's manifest has a digest for each entry, but those follow its main section. */
  private static final int MAX_MAIN_SECTION_BYTES = 1 << 20;

  private JarManifests() {}

  /**
   * Returns the class that a jar names as its {@code Main-Verticle}. Throws {@link
   * IllegalArgumentException} if it names none. {@code name} stands for the jar in that message.
   */
  public static String mainVerticle(Path jar, String name) {
    String written;
    try {
      written = requireNonNullElse(mainSection(jar).getValue("Main-Verticle"), "");
    } catch (IOException | IllegalArgumentException e) {
      throw new IllegalArgumentException(name + " is not a jar: " + e.getMessage(), e);
    }
    // Vert.x allows the name of a verticle factory in front, and that of Java's is the default.
    String className = written.strip().replaceFirst("^java:", "");
    if (className.isEmpty()) {
      throw new IllegalArgumentException(
          name
              + " has no Main-Verticle in its manifest; add one, or name the class ('verticle' in a spec, --verticle for a jar)");
    }
    return className;
  }

  /** Returns the existing jars that a jar lists as its {@code Class-Path}. */
  public static List<Path> libraries(Path jar) {
    try {
      return Pattern.compile("\\s+")
          .splitAsStream(requireNonNullElse(mainSection(jar).getValue("Class-Path"), "").strip())
          .map(entry -> jar.resolveSibling(URLDecoder.decode(entry.replace("+", "%2B"), UTF_8)))
          .filter(Files::isRegularFile)
          .toList();
    } catch (IOException | IllegalArgumentException notAJarOrNotAPath) {
      return List.of();
    }
  }

  private static Attributes mainSection(Path jar) throws IOException {
    ZipDirectory.requireSmall(jar);
    try (ZipFile zip = new ZipFile(jar.toFile())) {
      ZipEntry entry = zip.getEntry(JarFile.MANIFEST_NAME);
      byte[] head =
          entry == null
              ? new byte[0]
              : zip.getInputStream(entry).readNBytes(MAX_MAIN_SECTION_BYTES);
      // Java drops a last line that has no line break.
      String main = new String(head, ISO_8859_1).split("\\r?\\n\\r?\\n", 2)[0] + "\n";
      return new Manifest(new ByteArrayInputStream(main.getBytes(ISO_8859_1))).getMainAttributes();
    }
  }
}
