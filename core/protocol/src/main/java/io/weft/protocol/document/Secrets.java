package io.weft.protocol.document;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import com.fasterxml.jackson.databind.util.RawValue;
import io.weft.api.AppSpec;
import io.weft.api.Image;
import io.weft.api.Launch;
import io.weft.api.VerticleSpec;
import io.weft.protocol.Codec;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.MatchResult;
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
      "a stored secret is missing, is no valid password, or takes the environment over 120 KiB; see 'weft secret list'";

  private static final Pattern SECRET_NAME =
      Pattern.compile("(?i)passw|passphrase|secret|token|credential|(api|access|private)[-_.]?key");
  private static final Pattern URL_PASSWORD = Pattern.compile("(?<=://)[^/@\\s]{1,1000}+(?=@)");

  /** What follows a scheme: the user info if there is any, the host with its port, and the rest. */
  private static final Pattern URL_PARTS = Pattern.compile("://([^\\s/?#]*@)?([^\\s/?#]*+)(\\S*+)");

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
      if (launch.path("image") instanceof ObjectNode image
          && image.has("password")
          && !VariableFormat.isStored(image.path("password"))) {
        image.put("password", HIDDEN);
      }
      Stream.of("env", "config", "deploymentOptions", "vertxOptions")
          .forEach(key -> hide(launch.path(key), SECRET_NAME.asPredicate()));
      Stream.of("jar", "libs", "files")
          .flatMap(key -> launch.path(key).findParents("url").stream())
          .forEach(file -> ((ObjectNode) file).put("url", shownUrl(file.path("url").asText())));
    }
    for (JsonNode webhook : tree.path("notify")) {
      if (webhook.path("url").isTextual()) {
        ((ObjectNode) webhook).put("url", withOriginsOnly(webhook.path("url").asText()));
      }
    }
    return tree;
  }

  /** Hides all of each URL in a text but its scheme, host and port. */
  public static String withOriginsOnly(String text) {
    return URL_PARTS
        .matcher(text)
        .replaceAll(
            url -> url.group(1) == null && url.group(3).matches("/?") ? "$0" : "://$2/" + HIDDEN);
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
    return hiddenIn(message, allValuesIn(launch));
  }

  /** Hides these values in a message. */
  public static String hiddenIn(String message, List<String> secrets) {
    // All are found in the original. One secret may overlap another, or be a part of the mark.
    BitSet hidden = new BitSet();
    for (String secret : Set.copyOf(secrets)) {
      for (int at = secret.length() < SHORTEST_IN_MESSAGES ? -1 : message.indexOf(secret);
          at >= 0;
          at = message.indexOf(secret, at + 1)) {
        hidden.set(at, at + secret.length());
      }
    }
    StringBuilder shown = new StringBuilder();
    int from = 0;
    for (int at = hidden.nextSetBit(0); at >= 0; at = hidden.nextSetBit(from)) {
      shown.append(message, from, at).append(HIDDEN);
      from = hidden.nextClearBit(at);
    }
    return shown.append(message, from, message.length()).toString();
  }

  /** As {@link #valuesIn}, with the registry's password, which the container itself never gets. */
  public static List<String> allValuesIn(Launch launch) {
    Stream<String> password =
        Optional.ofNullable(launch.image()).map(Image::password).stream()
            .filter(value -> value.length() >= SHORTEST_IN_MESSAGES);
    return Stream.concat(valuesIn(launch).stream(), password).toList();
  }

  /** Returns the texts in a launch's variables, config and options that no message may repeat. */
  public static List<String> valuesIn(Launch launch) {
    Set<String> declared = Set.copyOf(launch.secrets());
    List<String> values = new ArrayList<>();
    launch
        .env()
        .forEach((name, text) -> collect(text, declared.contains(name) || isSecret(name), values));
    VerticleSpec verticle = launch.verticle();
    if (verticle != null) {
      Stream.of(verticle.config(), verticle.deploymentOptions(), verticle.vertxOptions())
          .forEach(json -> collectIn(json, values));
    }
    return values.stream().filter(value -> value.length() >= SHORTEST_IN_MESSAGES).toList();
  }

  private static void collectIn(String json, List<String> values) {
    try {
      collect(Codec.exactTree(new RawValue(json)), false, values);
    } catch (IllegalArgumentException | IllegalStateException notJson) {
      // A master may give any text as a config, and the error of its parser may quote it.
      values.add(json);
    }
  }

  private static void collect(JsonNode node, boolean secret, List<String> values) {
    if (node.isTextual()) {
      collect(node.asText(), secret, values);
    } else if (node.isArray()) {
      node.forEach(item -> collect(item, secret, values));
    } else {
      node.forEachEntry((key, value) -> collect(value, secret || isSecret(key), values));
    }
  }

  private static void collect(String text, boolean secret, List<String> values) {
    if (secret) {
      values.add(text);
    }
    URL_PASSWORD
        .matcher(text)
        .results()
        .map(MatchResult::group)
        .filter(login -> login.contains(":"))
        .forEach(values::add);
  }

  private static boolean isSecret(String name) {
    return SECRET_NAME.matcher(name).find();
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
