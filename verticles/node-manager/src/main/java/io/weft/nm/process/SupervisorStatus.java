package io.weft.nm.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What a supervisor has written so far. Any other line is a complaint. */
record SupervisorStatus(
    @Nullable Long supervisorPid,
    @Nullable Long copierPid,
    @Nullable Long watchdogPid,
    boolean leaseLapsed,
    boolean lostOutput,
    @Nullable Long pid,
    @Nullable Long exitCode,
    String complaints) {
  private static final Pattern FACT =
      Pattern.compile("(supervisor|copier|watchdog|lapsed|gap|process|exit) (\\d{1,9})");

  static SupervisorStatus read(Path file) throws IOException {
    Map<String, Long> facts = new HashMap<>();
    StringJoiner complaints = new StringJoiner("; ");
    String text = Files.exists(file) ? new String(Files.readAllBytes(file), UTF_8) : "";
    for (String line : text.lines().toList()) {
      Matcher fact = FACT.matcher(line);
      if (fact.matches()) {
        facts.put(fact.group(1), Long.parseLong(fact.group(2)));
      } else {
        complaints.add(line);
      }
    }
    return new SupervisorStatus(
        facts.get("supervisor"),
        facts.get("copier"),
        facts.get("watchdog"),
        facts.containsKey("lapsed"),
        facts.containsKey("gap"),
        facts.get("process"),
        facts.get("exit"),
        complaints.toString());
  }
}
