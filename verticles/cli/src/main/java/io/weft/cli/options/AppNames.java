package io.weft.cli.options;

import io.weft.api.Image;
import java.util.Locale;
import java.util.stream.Collectors;

/** Names for the apps that their users left unnamed. */
public final class AppNames {
  private static final int MAX_CHARACTERS = 60;

  private AppNames() {}

  /**
   * A valid app name from the path of a program or a spec: {@code sweep} for {@code a/sweep.yaml}.
   */
  public static String after(String path) {
    String name =
        path.substring(path.lastIndexOf('/') + 1)
            .replaceFirst("(?i)\\.(ya?ml|json)$", "")
            .codePoints()
            .filter(character -> !Character.isISOControl(character))
            .limit(MAX_CHARACTERS)
            .mapToObj(Character::toString)
            .collect(Collectors.joining());
    return name.isBlank() ? "app" : name;
  }

  /**
   * A valid app name from a jar's path. The version is left out, so that deploying the next version
   * updates the same app.
   */
  public static String afterJar(String path) {
    return after(path.replaceFirst("(?i)([-_]v?\\d+([-.][^/]*)?)?\\.jar$", ""));
  }

  /**
   * A valid name for an app or a service, such as {@code api} for {@code example.com/shop/api:1.2}
   * or {@code oci-archive:api-1.2.tar}. As for a jar, the version is left out.
   */
  public static String afterImage(Image image) {
    String name = image.unversionedName();
    if (image.archive() != null) {
      name = name.replaceFirst("(?i)([-_]v?\\d+([-.].*)?)?(\\.oci)?\\.(tar|tgz|tar\\.gz)$", "");
    }
    String plain = after(name).replaceAll("[^\\w.-]+", "-").replaceFirst("^[.-]+", "");
    return plain.isEmpty() ? "image" : plain;
  }

  /** A valid name for a service, such as {@code api} for {@code com.example.Api}. */
  public static String afterClass(String className) {
    String simple = className.replaceFirst(".*[.$]", "").toLowerCase(Locale.ROOT);
    return simple.matches("\\w{1," + MAX_CHARACTERS + "}") ? simple : "verticle";
  }
}
