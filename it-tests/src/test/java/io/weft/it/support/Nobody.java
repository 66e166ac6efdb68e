package io.weft.it.support;

import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The Unix user for daemons without root, in a test that is root. */
public final class Nobody {
  public static final String NAME = "nobody";

  private static final List<String> WORDS =
      List.of("setpriv", "--reuid=" + NAME, "--regid=65534", "--clear-groups");

  private Nobody() {}

  /** Lets this user into the test's folder, and gives them these files and folders in it. */
  public static void give(Weft weft, String... paths) {
    weft.exec("sh", "-c", "chmod 755 . && chmod 1777 tmp").exitsWith(0);
    Path launcher = weft.distribution.resolve("bin/weft");
    Running look =
        weft.exec(
            Stream.concat(WORDS.stream(), Stream.of("test", "-x", launcher.toString()))
                .toArray(String[]::new));
    if (look.finish().process().exitValue() != 0) {
      // The project lies in a private folder, such as root's home.
      weft.exec("cp", "-a", weft.distribution.toString(), "distribution").exitsWith(0);
      weft.distribution = weft.path("distribution");
    }
    for (String path : paths) {
      weft.exec("chown", "-R", NAME + ":", path).exitsWith(0);
    }
  }

  /** The {@code weft} commands that {@code starter} starts run as this user. */
  public static <T> T starts(Weft weft, Supplier<T> starter) {
    weft.prefix.addAll(WORDS);
    try {
      return starter.get();
    } finally {
      weft.prefix.subList(weft.prefix.size() - WORDS.size(), weft.prefix.size()).clear();
    }
  }
}
