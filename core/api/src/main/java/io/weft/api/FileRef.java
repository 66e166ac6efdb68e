package io.weft.api;

import java.util.regex.Pattern;

/**
 * An uploaded file that is copied into a container's working directory.
 *
 * @param name its name there
 * @param sha256 the hash of its content in lower-case hex, which names the upload
 * @param executable whether it may be run
 */
public record FileRef(String name, String sha256, boolean executable) {
  private static final Pattern SHA_256 = Pattern.compile("[0-9a-f]{64}");

  public FileRef {
    Checks.label("a file's name", name, 255);
    Checks.require(
        !name.contains("/") && !name.equals(".") && !name.equals(".."),
        "'" + name + "' is a path and not a file's name");
    Checks.require(isSha256(sha256), "a file's sha256 takes 64 lower-case hex digits");
  }

  public static boolean isSha256(String text) {
    return SHA_256.matcher(text).matches();
  }
}
