package io.weft.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URI;
import java.net.URISyntaxException;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A file that is put into a container's working directory.
 *
 * @param name the file's path in the working directory
 * @param sha256 the hash of the content in lower-case hex, which identifies an upload. It may be
 *     empty if there is a {@code url}.
 * @param executable whether the file may be run
 * @param url where each node reads the file, or null for an upload. The scheme is {@code file:},
 *     {@code http(s):}, or one that a node service reads.
 * @param unpack whether the file is a zip, jar, tar or tar.gz to unpack into a folder
 * @param shared whether nodes may cache one copy for all users; a spec calls this {@code public}
 */
public record FileRef(
    String name,
    String sha256,
    boolean executable,
    @Nullable String url,
    boolean unpack,
    boolean shared) {
  private static final Pattern SHA_256 = Pattern.compile("[0-9a-f]{64}");
  private static final int MAX_NAME_BYTES = 255;

  public FileRef {
    name = Checks.relativePath("a file's name", name);
    Checks.require(
        name.getBytes(UTF_8).length <= MAX_NAME_BYTES,
        "a file's name is longer than " + MAX_NAME_BYTES + " bytes");
    Checks.require(
        isSha256(sha256) || (url != null && sha256.isEmpty()),
        "a file's sha256 takes 64 lower-case hex digits");
    if (url != null) {
      checkUrl(url);
    }
  }

  /** Refers to an uploaded file. */
  public FileRef(String name, String sha256, boolean executable) {
    this(name, sha256, executable, null, false, false);
  }

  public static boolean isSha256(String text) {
    return SHA_256.matcher(text).matches();
  }

  public FileRef named(String otherName) {
    return new FileRef(otherName, sha256, executable, url, unpack, shared);
  }

  /** Returns a reference to the same content, as an archive to unpack into {@code folder}. */
  public FileRef unpackedInto(String folder) {
    return new FileRef(folder, sha256, false, url, true, shared);
  }

  /** Leaves out the URL, which may hold a password or a signature. */
  @Override
  public String toString() {
    return name;
  }

  private static void checkUrl(String url) {
    Checks.singleLine("a file's url", url, 4000);
    try {
      URI parsed = new URI(url);
      Checks.require(
          url.matches("(?i)file:.*")
              ? url.matches("(?i)file:(///|/(?!/)).+")
              : parsed.getScheme() != null
                  && parsed.getHost() != null
                  && parsed.getPort() <= 65_535,
          "a file's url is like https://host/path or file:/path");
    } catch (URISyntaxException e) {
      throw new IllegalArgumentException("a file's url is malformed: " + e.getReason());
    }
  }
}
