package io.weft.protocol.document;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.util.RawValue;
import io.weft.api.internal.Keys;
import io.weft.protocol.Codec;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * Checks {@code deploymentOptions} and {@code vertxOptions} against {@link VertxKeys}, and spells
 * them as Vert.x reads them.
 */
public final class VertxOptionsFormat {
  private static final Pattern VARIABLE = Pattern.compile("\\$\\{WEFT_\\w+}");

  /** Whether a variable may stand for a number. */
  private final boolean takesVariables;

  private VertxOptionsFormat(boolean takesVariables) {
    this.takesVariables = takesVariables;
  }

  /** A verticle's three JSON objects, as {@link VerticleSpec} takes them. */
  public record Json(String config, String deploymentOptions, String vertxOptions) {}

  /** A {@code config} among the deployment options joins the other, whose keys win. */
  public static Json read(Value config, Value deploymentOptions, Value vertxOptions) {
    VertxOptionsFormat format = new VertxOptionsFormat(true);
    Map<String, Object> deployment = format.keys(deploymentOptions, VertxKeys.DEPLOYMENT);
    deployment.remove("config");
    Map<String, Value> merged =
        new LinkedHashMap<>(
            sectionOf(deploymentOptions, VertxKeys.DEPLOYMENT).at("config").entries());
    merged.putAll(config.entries());
    return new Json(
        new Value(config.place(), new Value.Mapping(merged)).toJsonObject(),
        encode(deployment),
        encode(format.keys(vertxOptions, VertxKeys.VERTX)));
  }

  /** Refuses options in which a variable has not become a number that its key allows. */
  public static void checkFilledIn(String deploymentOptions, String vertxOptions) {
    VertxOptionsFormat format = new VertxOptionsFormat(false);
    format.keys(
        Documents.parse("deploymentOptions", deploymentOptions.getBytes(UTF_8)),
        VertxKeys.DEPLOYMENT);
    format.keys(Documents.parse("vertxOptions", vertxOptions.getBytes(UTF_8)), VertxKeys.VERTX);
  }

  /** Refuses deployment options that would run a master twice. */
  static void requireOneInstance(Value deploymentOptions) {
    Value instances = sectionOf(deploymentOptions, VertxKeys.DEPLOYMENT).at("instances");
    if (!instances.isBlank() && !instances.text().strip().equals("1")) {
      throw instances.refusal("an app has one master");
    }
  }

  private Map<String, Object> keys(Value value, VertxKeys.Keys known) {
    Section section = sectionOf(value, known);
    Map<String, Object> tree = new LinkedHashMap<>();
    known
        .types()
        .forEach(
            (key, type) ->
                section.find(key).ifPresent(found -> tree.put(key, valueOf(found, type))));
    return tree;
  }

  private Object valueOf(Value value, VertxKeys.Type type) {
    if (type instanceof VertxKeys.Whole range) {
      return whole(value, range);
    } else if (type instanceof VertxKeys.Choice choice) {
      return choice(value, choice.names());
    } else if (type instanceof VertxKeys.Keys inner) {
      return keys(value, inner);
    } else if (type instanceof VertxKeys.Open) {
      Secrets.requireNotHidden(value);
      return new RawValue(value.toJsonObject());
    } else if (type instanceof VertxKeys.Texts) {
      return value.items().stream().map(VertxOptionsFormat::text).toList();
    } else if (type instanceof VertxKeys.Text) {
      return text(value);
    } else if (type instanceof VertxKeys.Refused refused && (!refused.isFlag() || value.flag())) {
      throw value.refusal("leave this out: " + refused.reason());
    }
    return value.flag();
  }

  private Object whole(Value value, VertxKeys.Whole range) {
    String text = value.text().strip();
    return takesVariables && VARIABLE.matcher(text).matches()
        ? text
        : value.wholeNumber(range.min(), range.max());
  }

  private static String choice(Value value, List<String> names) {
    return names.stream()
        .filter(name -> Keys.plain(name).equals(Keys.plain(value.text().strip())))
        .findFirst()
        .orElseThrow(
            () ->
                value.refusal(
                    "expected one of "
                        + String.join(", ", names)
                        + ", found '"
                        + value.text()
                        + "'"));
  }

  private static String text(Value value) {
    return value.isText() ? Secrets.requireNotHidden(value) : value.text();
  }

  private static Section sectionOf(Value value, VertxKeys.Keys known) {
    return value.section(known.types().keySet().toArray(String[]::new));
  }

  private static String encode(Map<String, Object> tree) {
    return new String(Codec.encode(tree), UTF_8);
  }
}
