package io.weft.api;

import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Where a registry keeps an image, with Docker's defaults filled in.
 *
 * @param registry the host, with a port if it has one
 * @param repository the path in the registry, such as {@code library/python}
 * @param tag the tag, or null if only a digest was given
 * @param digest {@code sha256:} and 64 hex digits, or null. A digest overrides the tag.
 */
public record ImageReference(
    String registry, String repository, @Nullable String tag, @Nullable String digest) {
  private static final String DOCKER_HUB = "docker.io";
  private static final int MAX_NAME_LENGTH = 255;
  private static final int MAX_LENGTH = 500;
  private static final String LABEL = "[A-Za-z0-9](?:[A-Za-z0-9-]*[A-Za-z0-9])?";
  private static final Pattern REGISTRY =
      Pattern.compile("(?:" + LABEL + "(?:\\." + LABEL + ")*|\\[[0-9A-Fa-f:]+])(?::([0-9]{1,5}))?");
  private static final String PART = "[a-z0-9]++(?:(?:__|[._]|-++)[a-z0-9]++)*+";
  private static final Pattern REPOSITORY = Pattern.compile(PART + "(?:/" + PART + ")*+");
  private static final Pattern TAG = Pattern.compile("\\w[\\w.-]{0,127}");
  private static final Pattern DIGEST = Pattern.compile("sha256:[0-9a-f]{64}");
  private static final Pattern LOGIN = Pattern.compile(".*@(?!sha\\d+:).*[/:].*|.*@.*/.*");
  private static final Pattern IMAGE_ID = Pattern.compile("(?:sha256:)?[0-9a-f]{64}");
  private static final Pattern FILE =
      Pattern.compile("[./~].*|[^:]*\\.(?:tar|tgz|tar\\.gz)(?::.*)?");
  private static final Pattern OTHER_TRANSPORT =
      Pattern.compile("(?:oci|dir):(?!\\d+/).*/.*|(?:docker-daemon|containers-storage):.*");

  /** Reads {@code [REGISTRY/]REPOSITORY[:TAG][@DIGEST]}. */
  public static ImageReference parse(String text) {
    Checks.singleLine("an image's name", text, MAX_LENGTH);
    refuseLookalikes(text);
    String[] nameAndDigest = text.split("@", 2);
    String digest = nameAndDigest.length == 2 ? nameAndDigest[1] : null;
    Checks.require(
        digest == null || DIGEST.matcher(digest).matches(),
        "an image's digest is 'sha256:' and 64 lower-case hex digits");
    String name = nameAndDigest[0];
    String tag = digest == null ? "latest" : null;
    int colon = name.lastIndexOf(':');
    if (colon > name.lastIndexOf('/')) {
      tag = name.substring(colon + 1);
      name = name.substring(0, colon);
      Checks.require(
          TAG.matcher(tag).matches(),
          "an image's tag takes 1 to 128 letters, digits, '_', '.' or '-', and starts with none of the last two, not '"
              + tag
              + "'");
    }
    Checks.range("the length of an image's name", name.length(), 1, MAX_NAME_LENGTH);
    String[] parts = name.split("/", 2);
    boolean hasRegistry = parts.length == 2 && isRegistry(parts[0]);
    String registry = hasRegistry ? checkRegistry(parts[0]) : DOCKER_HUB;
    String repository = checkRepository(hasRegistry ? parts[1] : name);
    boolean isOfficial = registry.equals(DOCKER_HUB) && !repository.contains("/");
    return new ImageReference(
        registry, isOfficial ? "library/" + repository : repository, tag, digest);
  }

  /** Returns the reference in full, such as {@code docker.io/library/python:latest}. */
  @Override
  public String toString() {
    return registry
        + "/"
        + repository
        + (tag == null ? "" : ":" + tag)
        + (digest == null ? "" : "@" + digest);
  }

  private static void refuseLookalikes(String text) {
    // This comes first, since the other errors repeat the text.
    Checks.require(
        !LOGIN.matcher(text).matches(),
        "an image's name holds no user or password; give them apart from it");
    Checks.require(
        !text.contains("://"),
        "an image's name is not a URL; leave out '" + text.replaceFirst("://.*", "://") + "'");
    Checks.require(
        !OTHER_TRANSPORT.matcher(text).matches(),
        "an image comes from a registry, oci-archive:PATH or docker-archive:PATH; 'skopeo copy' makes an archive of '"
            + text
            + "'");
    Checks.require(
        !FILE.matcher(text).matches(),
        "'%1$s' looks like a file; write docker-archive:%1$s or oci-archive:%1$s".formatted(text));
    Checks.require(
        !IMAGE_ID.matcher(text).matches(),
        "a digest or an image's id alone names no repository; write REPOSITORY@sha256:DIGEST");
  }

  private static boolean isRegistry(String firstPart) {
    return firstPart.contains(".") || firstPart.contains(":") || firstPart.equals("localhost");
  }

  private static String checkRegistry(String written) {
    Matcher registry = REGISTRY.matcher(written);
    Checks.require(
        registry.matches(), "a registry is written HOST or HOST:PORT, not '" + written + "'");
    if (registry.group(1) != null) {
      Checks.range("a registry's port", Integer.parseInt(registry.group(1)), 1, 65_535);
    }
    String host = written.toLowerCase(Locale.ROOT);
    return host.equals("index." + DOCKER_HUB) ? DOCKER_HUB : host;
  }

  private static String checkRepository(String written) {
    String lower = written.toLowerCase(Locale.ROOT);
    Checks.require(
        REPOSITORY.matcher(lower).matches(),
        "an image's repository takes letters and digits, joined by '/', '.', '_' or '-', not '"
            + written
            + "'");
    Checks.require(
        lower.equals(written),
        "an image's repository is in lower case; write '" + lower + "' for '" + written + "'");
    return written;
  }
}
