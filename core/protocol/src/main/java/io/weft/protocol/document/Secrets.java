package io.weft.protocol.document;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.weft.api.AppSpec;
import io.weft.api.Launch;
import io.weft.protocol.Codec;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Hides a spec's secrets wherever the spec is shown. A secret is a value that the spec declares as
 * one, or whose name suggests one.
 */
public final class Secrets {
  public static final String HIDDEN = "<hidden>";

  /** What a node says of a launch that has come without the values of its stored secrets. */
  public static final String UNFILLED =
      "a stored secret is missing, or takes the environment over 120 KiB; see 'weft secret list'";

  private static final Pattern SECRET_NAME =
      Pattern.compile("(?i)passw|passphrase|secret|token|credential|(api|access|private)[-_.]?key");
  private static final Pattern URL_PASSWORD = Pattern.compile("(?<=://)[^/@\\s]{1,1000}+(?=@)");

  /** Hiding a shorter secret would garble other words of a message, and so give the secret away. */
  private static final int SHORTEST_IN_MESSAGES = 4;

  private Secrets() {}

  /**
   * Returns the spec as the API shows it. Its name is explicit, so submitting it again is an
   * update. It leaves out the counts that autoscaling has chosen, so that such an update keeps
   * them.
   */
  public static JsonNode shown(AppSpec spec) {
    JsonNode tree = hideIn(treeOf(spec));
    tree.path("services")
        .valueStream()
        .filter(service -> service.has("autoscale"))
        .forEach(service -> ((ObjectNode) service).remove("instances"));
    return tree;
  }

  /** Returns the spec's tree, with nothing hidden or left out. */
  static JsonNode treeOf(AppSpec spec) {
    return Codec.exactTree(SpecFormat.write(spec.withNamedAfter(null)));
  }

  /** Hides the secrets in a spec's tree, in place, and returns the tree. */
  static JsonNode hideIn(JsonNode tree) {
    for (JsonNode launch : launchesIn(tree)) {
      launch
          .path("secrets")
          .propertyStream()
          .filter(variable -> !VariableFormat.isStored(variable.getValue()))
          .forEach(variable -> variable.setValue(new TextNode(HIDDEN)));
      Stream.of("env", "config", "deploymentOptions", "vertxOptions")
          .forEach(key -> hide(launch.path(key), SECRET_NAME.asPredicate()));
      Stream.of("jar", "libs", "files")
          .flatMap(key -> launch.path(key).findParents("url").stream())
          .forEach(file -> ((ObjectNode) file).put("url", shownUrl(file.path("url").asText())));
    }
    return tree;
  }

  /** The tasks, services or master in a spec's tree. The list may hold a missing node. */
  static List<JsonNode> launchesIn(JsonNode tree) {
    List<JsonNode> launches = new ArrayList<>(List.of(tree.path("master")));
    tree.path("tasks").forEach(launches::add);
    tree.path("services").forEach(launches::add);
    return launches;
  }

  /** Returns a URL with its password hidden, and its query too, which may hold a signature. */
  public static String shownUrl(String url) {
    return URL_PASSWORD.matcher(url).replaceFirst(HIDDEN).replaceFirst("\\?.*", "?" + HIDDEN);
  }

  /** Hides a launch's secrets in a message that may repeat them. */
  public static String hiddenIn(String message, Launch launch) {
    // The longest goes first, since a shorter secret inside it would leave the rest of it showing.
    return valuesIn(launch).stream()
        .sorted(Comparator.comparingInt(String::length).reversed())
        .reduce(message, (shown, secret) -> shown.replace(secret, HIDDEN));
  }

  /** Returns the values of a launch's variables that no message may repeat. */
  public static List<String> valuesIn(Launch launch) {
    Set<String> declared = Set.copyOf(launch.secrets());
    return launch.env().entrySet().stream()
        .filter(variable -> variable.getValue().length() >= SHORTEST_IN_MESSAGES)
        .filter(
            variable ->
                declared.contains(variable.getKey())
                    || SECRET_NAME.matcher(variable.getKey()).find())
        .map(Map.Entry::getValue)
        .toList();
  }

  /**
   * Returns a value's text. Refuses text with {@link #HIDDEN}, which was copied from a spec that
   * the API has shown.
   */
  static String requireNotHidden(Value value) {
    String text = value.isText() ? value.text() : value.toJsonObject();
    if (text.contains(HIDDEN)) {
      throw value.refusal(
          "this holds "
              + HIDDEN
              + " in place of a secret; write the secret in again, or use 'weft rerun'");
    }
    return text;
  }

  private static void hide(JsonNode node, Predicate<String> isSecret) {
    if (node instanceof ObjectNode fields) {
      fields
          .properties()
          .forEach(
              field -> {
                if (isSecret.test(field.getKey())) {
                  field.setValue(new TextNode(HIDDEN));
                } else if (field.getValue().isTextual()) {
                  field.setValue(
                      new TextNode(
                          URL_PASSWORD.matcher(field.getValue().asText()).replaceAll(HIDDEN)));
                }
              });
    }
    node.forEach(child -> hide(child, isSecret));
  }
}
