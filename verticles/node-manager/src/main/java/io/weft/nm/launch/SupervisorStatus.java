package io.weft.nm.launch;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.api.Exit;
import io.weft.api.ExitCause;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What a supervisor has written to its status file so far. A line that is no known entry is an
 * error message.
 */
record SupervisorStatus(
    @Nullable Long supervisorPid,
    @Nullable Long copierPid,
    @Nullable Long watchdogPid,
    @Nullable Long sentinelPid,
    @Nullable Long feederPid,
    @Nullable Long initPid,
    @Nullable Long cutOff,
    boolean leaseLapsed,
    boolean interrupted,
    boolean lostOutput,
    @Nullable Long pid,
    @Nullable Long exitCode,
    String errors) {
  private static final Pattern ENTRY =
      Pattern.compile(
          "(supervisor|copier|watchdog|sentinel|feeder|init|cutoff|lapsed|interrupted|gap|process|exit|settled) (\\d{1,9})");

  static SupervisorStatus read(Path file) throws IOException {
    Map<String, Long> entries = new HashMap<>();
    Set<String> errors = new LinkedHashSet<>();
    String text = Files.exists(file) ? new String(Files.readAllBytes(file), UTF_8) : "";
    for (String line : text.lines().toList()) {
      Matcher entry = ENTRY.matcher(line);
      if (entry.matches()) {
        entries.put(entry.group(1), Long.parseLong(entry.group(2)));
      } else {
        errors.add(line);
      }
    }
    // A supervisor that is killed right after the exit has not said whether the host caused that.
    boolean unsettled =
        entries.containsKey("sentinel")
            && entries.containsKey("exit")
            && !entries.containsKey("settled");
    return new SupervisorStatus(
        entries.get("supervisor"),
        entries.get("copier"),
        entries.get("watchdog"),
        entries.get("sentinel"),
        entries.get("feeder"),
        entries.get("init"),
        entries.get("cutoff"),
        entries.containsKey("lapsed"),
        entries.containsKey("interrupted") || unsettled,
        entries.containsKey("gap"),
        entries.get("process"),
        entries.get("exit"),
        String.join("; ", errors));
  }

  /** Why the task did not start. Only its working folder in an image is the user's choice. */
  IOException startFailure() {
    return errors.startsWith("its image") ? new LaunchFailure(errors) : new IOException(errors);
  }

  /** The exit of a task that {@code stdin.pl} has stopped, whatever code the task then gave. */
  Optional<Exit> lostInput() {
    return Optional.ofNullable(cutOff)
        .map(
            why ->
                switch (why.intValue()) {
                  case 1 -> "the client that gave it standard input has gone";
                  case 2 -> "its client could not give it all of its standard input";
                  default -> "the process that passed on its standard input has died";
                })
        .map(why -> Exit.of(ExitCause.INPUT_LOST, 1, "was stopped, since " + why));
  }
}
