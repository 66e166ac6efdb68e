package io.weft.nm.launch;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.api.Launch;
import io.weft.api.Sizes;
import io.weft.api.When;
import io.weft.protocol.document.ScriptArguments;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.text.StringEscapeUtils;

/**
 * Replaces each {@code ${WEFT_NAME}} in one launch by that variable of its container. Inserted text
 * is not scanned again, an unknown name stays as it is, and {@code $${WEFT_NAME}} loses one dollar.
 */
final class Placeholders {
  /** The most that Linux takes in one argument or variable. */
  private static final long MAX_TEXT_BYTES = 127 * Sizes.KIB;

  private static final long MAX_ADDED_CHARS = 512 * Sizes.KIB;
  private static final Pattern PLACEHOLDER = Pattern.compile("(\\$?)\\$\\{(WEFT_\\w++)}");
  private static final Pattern WHOLE_JSON_VALUE =
      Pattern.compile("(?<=[:,\\[])\"\\$\\{(WEFT_\\w++)}\"(?=[,}\\]])");
  private static final Pattern GROUP_NAMES = Pattern.compile("[\\p{L}\\p{N}_. -]*");

  private final Map<String, String> variables;
  private long addedChars;

  Placeholders(Map<String, String> variables) {
    this.variables = variables;
  }

  /** Whether a launch's variables differ from container to container. */
  static boolean areInEnvOf(Launch launch) {
    return launch.env().values().stream().anyMatch(PLACEHOLDER.asPredicate());
  }

  /** The variables, with those of the launch filled in. A secret is never changed. */
  Map<String, String> env(Launch launch) throws LaunchFailure {
    Map<String, String> filled = new TreeMap<>(variables);
    for (Map.Entry<String, String> own : launch.env().entrySet()) {
      String name = own.getKey();
      if (own.getValue().equals(variables.get(name)) && !launch.secrets().contains(name)) {
        filled.put(name, text(own.getValue(), any -> true));
      }
    }
    return filled;
  }

  /**
   * Fills in the command. A shell's script is left to the shell. Any other script gets neither the
   * item nor the launch's own variables, since those hold users' text.
   */
  List<String> command(Launch launch) throws LaunchFailure {
    return command(launch.command(), launch);
  }

  /** Fills in another command that runs in the launch's container, by the same rules. */
  List<String> command(List<String> command, Launch launch) throws LaunchFailure {
    return command(command, 0, launch);
  }

  /**
   * The first {@code kept} words stay as they are, and only show which of the others are scripts.
   */
  List<String> command(List<String> command, int kept, Launch launch) throws LaunchFailure {
    List<ScriptArguments.Role> roles = ScriptArguments.rolesIn(command);
    List<String> filled = new ArrayList<>(command.subList(0, kept));
    for (String argument : command.subList(kept, command.size())) {
      filled.add(
          switch (roles.get(filled.size())) {
            case DATA -> text(argument, any -> true);
            case SHELL_SCRIPT -> argument;
            case OTHER_SCRIPT -> text(argument, name -> !holdsUsersText(name, launch));
          });
    }
    return filled;
  }

  List<String> options(List<String> options) throws LaunchFailure {
    List<String> filled = new ArrayList<>();
    for (String option : options) {
      filled.add(text(option, any -> true));
    }
    return filled;
  }

  /**
   * Fills in a verticle's config. A value that is only the placeholder of a number becomes a JSON
   * number, but an item always stays text.
   */
  String config(String json) throws LaunchFailure {
    String numbers =
        WHOLE_JSON_VALUE
            .matcher(json)
            .replaceAll(
                found -> {
                  String value = variables.getOrDefault(found.group(1), "");
                  boolean isNumber =
                      !found.group(1).equals(Environment.ITEM) && value.matches("0|[1-9]\\d{0,17}");
                  return Matcher.quoteReplacement(isNumber ? value : found.group());
                });
    return fill(numbers, any -> true, StringEscapeUtils::escapeJson);
  }

  /** A master passes the failed groups in the launch, where a user could put any text too. */
  private boolean holdsUsersText(String name, Launch launch) {
    if (name.equals(When.FAILED_VARIABLE)) {
      return !GROUP_NAMES.matcher(variables.getOrDefault(name, "")).matches();
    }
    return name.equals(Environment.ITEM) || launch.env().containsKey(name);
  }

  private String text(String written, Predicate<String> allowed) throws LaunchFailure {
    String filled = fill(written, allowed, UnaryOperator.identity());
    if (filled.getBytes(UTF_8).length > MAX_TEXT_BYTES) {
      throw tooLong(MAX_TEXT_BYTES);
    }
    return filled;
  }

  private String fill(String written, Predicate<String> allowed, UnaryOperator<String> escape)
      throws LaunchFailure {
    StringBuilder filled = new StringBuilder();
    Matcher found = PLACEHOLDER.matcher(written);
    while (found.find()) {
      String value = allowed.test(found.group(2)) ? variables.get(found.group(2)) : null;
      if (!found.group(1).isEmpty()) {
        found.appendReplacement(filled, Matcher.quoteReplacement(found.group().substring(1)));
      } else if (value != null) {
        addedChars += value.length();
        if (addedChars > MAX_ADDED_CHARS) {
          throw tooLong(MAX_ADDED_CHARS);
        }
        found.appendReplacement(filled, Matcher.quoteReplacement(escape.apply(value)));
      }
    }
    return found.appendTail(filled).toString();
  }

  private static LaunchFailure tooLong(long limit) {
    return new LaunchFailure(
        "with its ${WEFT_...} variables filled in, its text is over the limit of "
            + Sizes.format(limit));
  }
}
