package io.weft.container;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.vertx.core.Deployable;
import io.weft.api.Refusal;
import io.weft.protocol.archive.ZipDirectory;
import java.io.IOException;
import java.lang.reflect.Modifier;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** Looks into a user's jars without running anything in them. These calls block. */
public final class VerticleJars {
  private static final int VERTX_MAJOR = 5;
  private static final int MAX_LISTED = 10;
  private static final int MAX_CLASSES_SEARCHED = 20_000;

  private static final String ANY_JACKSON = "com/fasterxml/jackson/core/JsonParser.class";

  /** A class that came with Jackson 2.16, and that Vert.x needs. */
  private static final String RECENT_JACKSON = "com/fasterxml/jackson/core/util/RecyclerPool.class";

  private static final List<String> VERTX =
      List.of("io/vertx/core/Vertx.class", "io/netty/channel/Channel.class", ANY_JACKSON);
  private static final Pattern LIBRARY =
      Pattern.compile(
          "(io/(vertx/(core|ext)|netty)|com/(fasterxml|hazelcast|google)|org/apache|kotlin|scala|META-INF)/.*");

  /** Which of the libraries that the node would supply are bundled in the user's jars. */
  public enum Contents {
    PLAIN,
    /** A Jackson that Vert.x can use. */
    JACKSON,
    OLD_JACKSON,
    /** Vert.x, with Netty and Jackson. */
    VERTX
  }

  private VerticleJars() {}

  /**
   * Returns what the jars bundle. Throws a {@link Refusal} unless each file is a jar, one jar holds
   * the class, and no jar holds another major version of Vert.x.
   */
  public static Contents check(List<Path> jars, String className) {
    Set<String> found = new HashSet<>();
    String classFile = className.replace('.', '/') + ".class";
    for (Path jar : jars) {
      try (ZipFile zip = open(jar)) {
        requireOurVertx(jar, zip);
        Stream.concat(Stream.of(classFile, RECENT_JACKSON), VERTX.stream())
            .filter(name -> zip.getEntry(name) != null)
            .forEach(found::add);
      } catch (IOException e) {
        throw Refusal.invalid(jar.getFileName() + " is not a jar: " + e.getMessage());
      }
    }
    if (!found.contains(classFile)) {
      throw Refusal.invalid(
          jars.get(0).getFileName() + " has no class " + className + "; " + verticlesInWords(jars));
    }
    if (found.containsAll(VERTX)) {
      return Contents.VERTX;
    }
    if (found.contains(RECENT_JACKSON)) {
      return Contents.JACKSON;
    }
    return found.contains(ANY_JACKSON) ? Contents.OLD_JACKSON : Contents.PLAIN;
  }

  /**
   * Returns the version of Java for which a class was compiled, or 0 if the jars do not show it.
   */
  public static int javaVersionOf(List<Path> jars, String className) throws IOException {
    for (Path jar : jars) {
      try (ZipFile zip = open(jar)) {
        ZipEntry entry = zip.getEntry(className.replace('.', '/') + ".class");
        if (entry != null) {
          // The major version ends the first eight bytes of a class file.
          byte[] head = zip.getInputStream(entry).readNBytes(Long.BYTES);
          return head.length < Long.BYTES
              ? 0
              : (char) ByteBuffer.wrap(head).getLong() - StartFailures.CLASS_VERSION_OFFSET;
        }
      }
    }
    return 0;
  }

  private static ZipFile open(Path jar) throws IOException {
    ZipDirectory.requireSmall(jar);
    return new ZipFile(jar.toFile());
  }

  /** Lists the first jar's verticles, as the end of an error message. */
  private static String verticlesInWords(List<Path> jars) {
    List<String> verticles;
    try (ZipFile zip = new ZipFile(jars.get(0).toFile());
        UserClassLoader loader = new UserClassLoader(jars)) {
      verticles =
          zip.stream()
              .map(ZipEntry::getName)
              .filter(name -> name.endsWith(".class") && !LIBRARY.matcher(name).matches())
              .limit(MAX_CLASSES_SEARCHED)
              .map(name -> name.substring(0, name.length() - ".class".length()).replace('/', '.'))
              .filter(name -> isVerticle(name, loader))
              .sorted()
              .toList();
    } catch (IOException e) {
      return "its verticles cannot be listed: " + e.getMessage();
    }
    if (verticles.isEmpty()) {
      return "it has no verticle at all";
    }
    String rest =
        verticles.size() > MAX_LISTED ? " and " + (verticles.size() - MAX_LISTED) + " more" : "";
    return "its verticles are "
        + String.join(", ", verticles.subList(0, Math.min(MAX_LISTED, verticles.size())))
        + rest;
  }

  private static boolean isVerticle(String name, ClassLoader loader) {
    try {
      Class<?> type = loader.loadClass(name);
      return Deployable.class.isAssignableFrom(type)
          && !Modifier.isAbstract(type.getModifiers())
          && !type.isAnonymousClass();
    } catch (ClassNotFoundException | LinkageError | SecurityException unloadable) {
      return false;
    }
  }

  private static void requireOurVertx(Path jar, ZipFile zip) throws IOException {
    for (String name : List.of("META-INF/vertx/vertx-version.txt", "vertx-version.txt")) {
      ZipEntry entry = zip.getEntry(name);
      String version =
          entry == null ? "" : new String(zip.getInputStream(entry).readNBytes(40), UTF_8).strip();
      if (version.matches("\\d+\\..*") && !version.startsWith(VERTX_MAJOR + ".")) {
        throw Refusal.invalid(
            "%s bundles Vert.x %s, and Weft runs Vert.x %d; build it for that"
                .formatted(jar.getFileName(), version, VERTX_MAJOR));
      }
    }
  }
}
