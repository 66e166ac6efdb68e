package io.weft.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.weft.api.internal.SecretNames;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Checks the parts of a {@link Launch}. */
final class LaunchChecks {
  /**
   * Linux allows 128 KiB in one argument. A launch within this limit can therefore always be
   * executed.
   */
  private static final int MAX_TEXT_BYTES = 120 * 1024;

  private static final int MAX_FILES = 1000;
  private static final int MAX_STORED_SECRETS = 100;
  private static final Pattern VARIABLE = Pattern.compile("[A-Za-z_][A-Za-z0-9_]*");

  private LaunchChecks() {}

  static void checkProgram(
      List<String> command, @Nullable VerticleSpec verticle, @Nullable Image image) {
    if (verticle != null) {
      Checks.require(command.isEmpty(), "give a command or a verticle, not both");
      Checks.require(
          image == null || (image.entrypoint() == null && image.workdir() == null),
          "a verticle runs on its image's java in the working directory, so it takes no entrypoint or workdir");
    } else if (image == null || List.of().equals(image.entrypoint())) {
      Checks.require(!command.isEmpty() && !command.get(0).isBlank(), "the command is empty");
    }
  }

  static void checkFiles(List<FileRef> files, @Nullable VerticleSpec verticle) {
    Checks.range("the number of files", files.size(), 0, MAX_FILES);
    NavigableSet<String> names = new TreeSet<>();
    files.forEach(
        file ->
            Checks.require(names.add(file.name()), "two files are named '" + file.name() + "'"));
    for (String name : names) {
      String next = requireNonNullElse(names.ceiling(name + "/"), "");
      Checks.require(
          !next.startsWith(name + "/"), "'" + next + "' would lie inside '" + name + "'");
    }
    Checks.require(
        verticle == null || names.containsAll(verticle.classPath()),
        "a jar on the class path is not among the files");
  }

  static Map<String, String> checkStoredSecrets(
      Map<String, String> names, Map<String, String> env) {
    Checks.range("the number of stored secrets", names.size(), 0, MAX_STORED_SECRETS);
    names.forEach(
        (variable, name) -> {
          checkVariable(variable);
          Checks.require(
              !env.containsKey(variable), variable + " has both a value and a stored secret");
          SecretNames.check(name);
        });
    return names.isEmpty() ? Map.of() : Collections.unmodifiableSortedMap(new TreeMap<>(names));
  }

  private static void checkVariable(String name) {
    Checks.require(
        VARIABLE.matcher(name).matches(),
        "'" + name + "' is not a variable's name; use letters, digits and '_'");
  }

  static void checkText(List<String> command, Map<String, String> env, @Nullable Image image) {
    List<String> texts = new ArrayList<>(command);
    if (image != null && image.entrypoint() != null) {
      texts.addAll(image.entrypoint());
    }
    env.forEach(
        (name, value) -> {
          checkVariable(name);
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
