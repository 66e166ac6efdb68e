package io.weft.it.support;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.cluster.host.Disk;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.InflaterInputStream;
import java.util.zip.ZipInputStream;

/** Looks for a secret in files and their names, also inside Base64, deflated data and zips. */
public final class PlainTextScan {
  private static final Pattern BASE_64 = Pattern.compile("[A-Za-z0-9+/]{24,}+");
  private static final int MAX_DEPTH = 4;

  private PlainTextScan() {}

  /**
   * Returns the files in and beneath {@code root} that give the secret away, relative to its
   * parent.
   */
  public static List<String> filesWith(String secret, Path root) {
    List<String> found = new ArrayList<>();
    assertThat(root).exists();
    visit(secret, root, file -> found.add(root.getParent().relativize(file).toString()));
    return found;
  }

  private static void visit(String secret, Path path, Consumer<Path> found) {
    try {
      if (path.toString().contains(secret)
          || (Files.isRegularFile(path) && holds(Files.readAllBytes(path), secret, 0))) {
        found.accept(path);
      } else if (Files.isDirectory(path)) {
        for (Path entry : Disk.list(path)) {
          visit(secret, entry, found);
        }
      }
    } catch (NoSuchFileException removedMeanwhile) {
      // The daemons go on working during the scan.
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static boolean holds(byte[] bytes, String secret, int depth) {
    String text = new String(bytes, ISO_8859_1);
    if (text.contains(secret)) {
      return true;
    }
    Stream<byte[]> decoded =
        BASE_64
            .matcher(text)
            .results()
            .map(MatchResult::group)
            .map(run -> run.length() % 4 == 1 ? run.substring(0, run.length() - 1) : run)
            .map(Base64.getDecoder()::decode);
    return depth < MAX_DEPTH
        && Stream.concat(Stream.of(unpacked(bytes)), decoded)
            .anyMatch(inner -> inner.length > 0 && holds(inner, secret, depth + 1));
  }

  /** All that can be read of the bytes as a zip or as deflated data. */
  private static byte[] unpacked(byte[] bytes) {
    ByteArrayOutputStream content = new ByteArrayOutputStream();
    try (ZipInputStream zip = new ZipInputStream(new ByteArrayInputStream(bytes));
        InputStream inflated = new InflaterInputStream(new ByteArrayInputStream(bytes))) {
      while (zip.getNextEntry() != null) {
        byte[] entry = zip.readAllBytes();
        content.writeBytes(entry);
        content.writeBytes(unpacked(entry));
      }
      inflated.transferTo(content);
    } catch (IOException notPacked) {
      // Most bytes are neither.
    }
    return content.toByteArray();
  }
}
