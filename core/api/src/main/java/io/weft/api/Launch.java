package io.weft.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What to run in a container.
 *
 * @param command the program and its arguments; no shell is implied
 * @param env variables to add to a clean environment
 * @param files what to put into the working directory first
 * @param timeout how long the process may run, or null for ever
 * @param cpuCap whether the container's cpus are a hard limit, and not only its weight
 */
public record Launch(
    List<String> command,
    Map<String, String> env,
    List<FileRef> files,
    @Nullable Duration timeout,
    boolean cpuCap) {
  /** Linux takes 128 KiB in one argument, so this keeps every launch executable. */
  private static final int MAX_TEXT_BYTES = 120 * 1024;

  private static final int MAX_FILES = 1000;
  private static final Pattern VARIABLE = Pattern.compile("[A-Za-z_][A-Za-z0-9_]*");

  public Launch {
    command = List.copyOf(command);
    env = Collections.unmodifiableSortedMap(new TreeMap<>(env));
    files = List.copyOf(files);
    Checks.require(!command.isEmpty() && !command.get(0).isBlank(), "the command is empty");
    Checks.require(timeout == null || timeout.toMillis() > 0, "the timeout must be longer than 0s");
    checkText(command, env);
    Checks.range("the number of files", files.size(), 0, MAX_FILES);
    Set<String> names = new HashSet<>();
    files.forEach(
        file ->
            Checks.require(names.add(file.name()), "two files are named '" + file.name() + "'"));
  }

  public static Launch of(String... command) {
    return new Launch(List.of(command), Map.of(), List.of(), null, false);
  }

  private static void checkText(List<String> command, Map<String, String> env) {
    List<String> texts = new ArrayList<>(command);
    env.forEach(
        (name, value) -> {
          Checks.require(
              VARIABLE.matcher(name).matches(),
              "'" + name + "' is not a variable's name; use letters, digits and '_'");
          texts.add(name + "=" + value);
        });
    long bytes = 0;
    for (String text : texts) {
      Checks.require(text.indexOf('\0') < 0, "the command or environment holds a NUL character");
      bytes += text.getBytes(UTF_8).length + 1;
    }
    Checks.require(
        bytes <= MAX_TEXT_BYTES,
        "the command and environment are over the limit of 120 KiB; ship a file instead");
  }
}
