package io.weft.nm.launch;

import static java.util.Objects.requireNonNullElse;

import io.weft.cluster.host.Programs;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The signal that asks a container's main process to stop. An image may name another than SIGTERM.
 */
final class StopSignal {
  private static final Pattern REAL_TIME = Pattern.compile("RT(MIN|MAX)([+-]\\d{1,2})?");
  private static final Pattern NAMED =
      Pattern.compile(
          "HUP|INT|QUIT|ILL|TRAP|ABRT|BUS|FPE|KILL|USR1|SEGV|USR2|PIPE|ALRM|CHLD|CONT|STOP|TSTP|TTIN|TTOU|URG|XCPU|XFSZ|VTALRM|PROF|WINCH|IO|PWR|SYS|[1-9]|[1-5]\\d|6[0-4]");
  private static final int FIRST_REAL_TIME = 34;
  private static final int LAST_REAL_TIME = 64;

  private StopSignal() {}

  /** Returns an image's signal as Perl names it, or null for SIGTERM. */
  static @Nullable String parse(String written) throws LaunchFailure {
    String name = written.strip().toUpperCase(Locale.ROOT).replaceFirst("^SIG", "");
    Matcher realTime = REAL_TIME.matcher(name);
    if (realTime.matches()) {
      int base = realTime.group(1).equals("MIN") ? FIRST_REAL_TIME : LAST_REAL_TIME;
      name = Integer.toString(base + Integer.parseInt(requireNonNullElse(realTime.group(2), "0")));
    }
    if (name.isEmpty() || name.equals("TERM")) {
      return null;
    }
    if (!NAMED.matcher(name).matches()) {
      throw new LaunchFailure(
          "its image's stop signal '"
              + written.substring(0, Math.min(written.length(), 40))
              + "' is no signal");
    }
    return name;
  }

  /** Java sends no other signal than SIGTERM and SIGKILL, so Perl does. This blocks. */
  static void send(@Nullable String signal, ProcessHandle process) throws IOException {
    if (signal == null) {
      process.destroy();
    } else {
      Programs.require(
          List.of(
              Programs.named("perl"),
              "-e",
              "kill shift, shift",
              signal,
              Long.toString(process.pid())));
    }
  }
}
