package io.weft.yarn.cluster;

import io.weft.api.Refusal;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;

/**
 * Writes the shell script that YARN would write for a container. By YARN's contract, the
 * container's commands and variables are shell code.
 */
final class LaunchScript {
  private static final String LOG_DIR = "<LOG_DIR>";
  private static final String OPENS =
      "--add-opens=java.base/java.lang=ALL-UNNAMED --add-exports=java.base/sun.net.dns=ALL-UNNAMED --add-exports=java.base/sun.net.util=ALL-UNNAMED";
  private static final Pattern REFERENCE = Pattern.compile("\\$\\{?(\\w+)");
  private static final Pattern LOG_FILE = Pattern.compile(LOG_DIR + "/(\\w[\\w.-]*)");

  private LaunchScript() {}

  /**
   * Returns the script. Each log file whose name is known becomes a link to the container's stdout
   * or stderr, so that Weft collects it.
   *
   * @param reserved the variables that Weft sets, which the app cannot change
   * @param setup lines to run before the app's variables are set
   */
  static String of(
      List<String> commands,
      Map<String, String> variables,
      Set<String> reserved,
      List<String> setup) {
    String command = String.join(" ", commands);
    Set<String> logs = new TreeSet<>(Set.of("stdout", "stderr", "syslog", "syslog.shuffle"));
    LOG_FILE.matcher(command).results().forEach(found -> logs.add(found.group(1)));
    Map<String, String> own = new TreeMap<>(variables);
    own.keySet().removeAll(reserved);
    List<String> lines =
        new ArrayList<>(
            List.of(
                "export LOG_DIRS=\"$PWD/.logs\" JVM_PID=$$ JAVA_HOME=\"$WEFT_JAVA_HOME\"",
                "mkdir \"$LOG_DIRS\""));
    logs.forEach(
        name ->
            lines.add(
                "ln -s /dev/"
                    + (name.endsWith("out") ? "stdout" : "stderr")
                    + " \"$LOG_DIRS/"
                    + name
                    + "\""));
    lines.addAll(setup);
    Set<String> exported = new HashSet<>();
    own.keySet().forEach(name -> export(name, own, exported, lines));
    lines.add("exec /bin/bash -c \"" + expanded(command) + "\"");
    return String.join("\n", lines);
  }

  /** Exports a variable after the variables that its value refers to. */
  private static void export(
      String name, Map<String, String> variables, Set<String> exported, List<String> lines) {
    String written = variables.get(name);
    if (written != null && exported.add(name)) {
      if (!name.matches("[A-Za-z_]\\w*")) {
        throw Refusal.invalid("'" + name + "' is not a variable's name");
      }
      String value = expanded(written);
      REFERENCE
          .matcher(value)
          .results()
          .forEach(other -> export(other.group(1), variables, exported, lines));
      lines.add("export " + name + "=\"" + value + "\"");
    }
  }

  private static String expanded(String text) {
    return text.replace(LOG_DIR, "${LOG_DIRS}")
        .replace("<CPS>", ":")
        .replace("<ADD_OPENS>", OPENS)
        .replaceAll("\\{\\{(\\w+)}}", "\\${$1}");
  }
}
