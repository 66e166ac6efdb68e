package io.weft.nm.launch;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What a supervisor has written so far. Any other line is a complaint. */
record SupervisorStatus(
    @Nullable Long supervisorPid,
    @Nullable Long copierPid,
    @Nullable Long watchdogPid,
    @Nullable Long sentinelPid,
    boolean leaseLapsed,
    boolean interrupted,
    boolean lostOutput,
    @Nullable Long pid,
    @Nullable Long exitCode,
    String complaints) {
  private static final Pattern FACT =
      Pattern.compile(
          "(supervisor|copier|watchdog|sentinel|lapsed|interrupted|gap|process|exit|settled) (\\d{1,9})");

  static SupervisorStatus read(Path file) throws IOException {
    Map<String, Long> facts = new HashMap<>();
    Set<String> complaints = new LinkedHashSet<>();
    String text = Files.exists(file) ? new String(Files.readAllBytes(file), UTF_8) : "";
    for (String line : text.lines().toList()) {
      Matcher fact = FACT.matcher(line);
      if (fact.matches()) {
        facts.put(fact.group(1), Long.parseLong(fact.group(2)));
      } else {
        complaints.add(line);
      }
    }
    // A supervisor that is killed right after the exit has not said whether the host caused that.
    boolean unsettled =
        facts.containsKey("sentinel") && facts.containsKey("exit") && !facts.containsKey("settled");
    return new SupervisorStatus(
        facts.get("supervisor"),
        facts.get("copier"),
        facts.get("watchdog"),
        facts.get("sentinel"),
        facts.containsKey("lapsed"),
        facts.containsKey("interrupted") || unsettled,
        facts.containsKey("gap"),
        facts.get("process"),
        facts.get("exit"),
        String.join("; ", complaints));
  }
}
