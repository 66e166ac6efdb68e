package io.weft.protocol.document;

import com.fasterxml.jackson.databind.JsonNode;
import io.weft.api.Launch;
import io.weft.api.Refusal;
import io.weft.api.internal.Keys;
import io.weft.api.internal.SecretNames;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiPredicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads and writes {@code env} and {@code secrets}. A value is either text, or says where on the
 * submitter's machine to read the text. No error message here repeats a value.
 */
public final class VariableFormat {
  /**
   * Matches what a shell or Compose would expand. A bare dollar inside a password is common, and
   * does not match.
   */
  private static final Pattern REFERENCE =
      Pattern.compile(
          "\\$\\{\\{?+\\s*+[A-Za-z_][^${}]*+}|^\\s*+\\$(?:[A-Z_][A-Z0-9_]*+|\\(.*\\))\\s*+$");

  private static final Pattern WHOLE_REFERENCE =
      Pattern.compile("\\$(?:\\{([A-Za-z_]\\w*+)}|([A-Z_][A-Z0-9_]*+))");
  private static final Pattern ONE_LINE = Pattern.compile("([^\\r\\n]*+)[\\r\\n]\\s*+");
  private static final String FORMS =
      "expected text, or one of {env: NAME}, {file: PATH} and {value: TEXT}; a secret also takes {secret: NAME}";
  private static final String STORED = "secret";

  private VariableFormat() {}

  /** Whether a secret's text looks as if its author expected something to be filled in. */
  public static boolean looksLikeReference(String secret) {
    return REFERENCE.matcher(secret).find();
  }

  static Map<String, String> readEnv(Value mapping, SpecFormat.LocalFiles local) {
    for (Value value : mapping.entries().values()) {
      if (storedSecretIn(value).isPresent()) {
        throw value.refusal("a stored secret belongs under 'secrets', not under 'env'");
      }
    }
    return read(mapping.entries(), VariableFormat::namesItself, local);
  }

  /** Adds the variables of {@code secrets} to a launch. */
  static Launch addSecrets(Launch launch, Value mapping, SpecFormat.LocalFiles local) {
    if (mapping.isText() && !mapping.isBlank()) {
      // The usual refusal would repeat the value.
      throw mapping.refusal("expected keys with values, as in 'PASSWORD: {env: PASSWORD}'");
    }
    Map<String, String> stored = new TreeMap<>();
    Map<String, Value> given = new LinkedHashMap<>();
    mapping
        .entries()
        .forEach(
            (variable, value) ->
                storedSecretIn(value)
                    .ifPresentOrElse(
                        name -> stored.put(variable, secretName(name)),
                        () -> given.put(variable, value)));
    Map<String, String> values = read(given, (name, text) -> looksLikeReference(text), local);
    return launch.withSecrets(values).withStoredSecrets(stored);
  }

  static Map<String, Object> writeEnv(Map<String, String> values) {
    return write(values, VariableFormat::namesItself);
  }

  static Map<String, Object> writeSecrets(Launch launch) {
    Map<String, Object> tree =
        write(launch.secretValues(), (name, text) -> looksLikeReference(text));
    launch.storedSecrets().forEach((variable, name) -> tree.put(variable, writeStored(name)));
    return tree;
  }

  /** Reads one secret that is not stored. An error suggests to read it from {@code variable}. */
  static String readSecret(String variable, Value value, SpecFormat.LocalFiles local) {
    return readOne(variable, value, (name, text) -> looksLikeReference(text), local);
  }

  static Object writeSecret(String text) {
    return looksLikeReference(text) ? Map.of("value", text) : text;
  }

  static Object writeStored(String secretName) {
    return Map.of(STORED, secretName);
  }

  /** Whether a variable of a written {@code secrets} has only the name of a stored secret. */
  static boolean isStored(JsonNode variable) {
    return variable.has(STORED);
  }

  static Optional<Value> storedSecretIn(Value value) {
    return value.isMapping() && value.entries().size() == 1
        ? value.entries().entrySet().stream()
            .filter(source -> Keys.plain(source.getKey()).equals(STORED))
            .map(Map.Entry::getValue)
            .findFirst()
        : Optional.empty();
  }

  static String secretName(Value name) {
    return name.as(text -> SecretNames.check(text.strip()));
  }

  private static Map<String, String> read(
      Map<String, Value> variables,
      BiPredicate<String, String> isMistake,
      SpecFormat.LocalFiles local) {
    Map<String, String> values = new TreeMap<>();
    variables.forEach((name, value) -> values.put(name, readOne(name, value, isMistake, local)));
    return values;
  }

  private static String readOne(
      String name,
      Value value,
      BiPredicate<String, String> isMistake,
      SpecFormat.LocalFiles local) {
    if (value.isText() && isMistake.test(name, value.text())) {
      throw notFilledIn(name, value);
    }
    return value.isMapping() ? fromSource(value, local) : shownText(value);
  }

  private static Map<String, Object> write(
      Map<String, String> values, BiPredicate<String, String> isMistake) {
    Map<String, Object> tree = new TreeMap<>();
    values.forEach(
        (name, text) -> tree.put(name, isMistake.test(name, text) ? Map.of("value", text) : text));
    return tree;
  }

  static String fromSource(Value value, SpecFormat.LocalFiles local) {
    // A password in braces parses as a mapping, and the usual refusal would repeat it as a key.
    Map.Entry<String, Value> source =
        value.entries().entrySet().stream()
            .findFirst()
            .filter(first -> value.entries().size() == 1)
            .orElseThrow(() -> value.refusal(FORMS));
    Value where = source.getValue();
    return switch (Keys.plain(source.getKey())) {
      case "env" -> where.as(local::variable);
      case "file" -> withoutLineEnd(where.as(local::text));
      case "value" -> shownText(where);
      default -> throw value.refusal(FORMS);
    };
  }

  static String shownText(Value value) {
    String text = value.text();
    Secrets.requireNotHidden(value);
    return text;
  }

  /**
   * Removes the newline with which editors end a one-line password, and any blank lines after it.
   * Text of several lines, such as a private key, needs its last newline.
   */
  static String withoutLineEnd(String text) {
    Matcher line = ONE_LINE.matcher(text);
    return line.matches() ? line.group(1) : text;
  }

  /**
   * Whether a variable's value refers to the variable itself, as in {@code HOME: $HOME}. Any other
   * reference in {@code env} may be meant for the program to expand.
   */
  private static boolean namesItself(String name, String text) {
    return variableIn(text).filter(name::equals).isPresent() && !name.startsWith("WEFT_");
  }

  private static Optional<String> variableIn(String text) {
    Matcher whole = WHOLE_REFERENCE.matcher(text.strip());
    return whole.matches()
        ? Optional.of(whole.group(whole.group(1) == null ? 2 : 1))
        : Optional.empty();
  }

  private static Refusal notFilledIn(String name, Value value) {
    // Without braces, it may be a real password that begins with a dollar.
    String variable =
        variableIn(value.text()).filter(any -> value.text().contains("{")).orElse(name);
    return value.refusal(
        "this would be passed on as written, since Weft fills in none of your variables; write {env: %s} to read one, {file: PATH} to read a file, or {value: TEXT} to mean the text itself"
            .formatted(variable));
  }
}
