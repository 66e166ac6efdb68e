package io.weft.cluster.host;

import io.weft.api.Durations;
import io.weft.protocol.DaemonVersion;
import io.weft.protocol.FeatureLevel;
import io.weft.protocol.document.Section;
import java.time.Duration;
import java.util.function.Function;
import java.util.regex.Pattern;

/** Parsers for the kinds of value that both daemons' settings have. */
public final class SettingTypes {
  private static final Pattern NAME = Pattern.compile("[A-Za-z0-9][A-Za-z0-9_.-]{0,63}");

  private SettingTypes() {}

  /** Accepts a name that is safe in a cgroup's path and in a bus address. */
  public static String name(String text) {
    if (!NAME.matcher(text).matches()) {
      throw new IllegalArgumentException(
          "'" + text + "' is not a name; use 1 to 64 ASCII letters, digits, '.', '-' or '_'");
    }
    return text;
  }

  public static Function<String, Duration> durationOfAtLeast(Duration shortest) {
    return text -> {
      Duration duration = Durations.parse(text);
      if (duration.compareTo(shortest) < 0) {
        throw new IllegalArgumentException("must be at least " + Durations.format(shortest));
      }
      return duration;
    };
  }

  /** Reads {@code maxFeatureLevel} from a daemon's settings. */
  public static DaemonVersion version(Section settings) {
    return DaemonVersion.heldAt(
        settings.integer(
            "maxFeatureLevel", FeatureLevel.FIRST, FeatureLevel.LATEST, FeatureLevel.LATEST));
  }
}
