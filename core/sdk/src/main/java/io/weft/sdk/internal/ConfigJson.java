package io.weft.sdk.internal;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Reads a verticle's config so that its numbers keep their digits. Vert.x would make a double of
 * each fraction, and so turn the version 1.10 into 1.1.
 */
public final class ConfigJson {
  /** A number that prints as it was typed. A plain BigDecimal would print 0.0000001 as 1E-7. */
  private static final class TypedDecimal extends BigDecimal {
    private static final long serialVersionUID = 1;

    private final String typed;

    TypedDecimal(String typed) {
      super(typed);
      this.typed = typed;
    }

    @Override
    public String toString() {
      return typed;
    }
  }

  private ConfigJson() {}

  public static JsonObject parse(String json) {
    JsonFactory factory = JsonFactory.builder().enable(JsonReadFeature.ALLOW_JAVA_COMMENTS).build();
    try (JsonParser parser = factory.createParser(json)) {
      if (parser.nextToken() != JsonToken.START_OBJECT) {
        throw new IllegalArgumentException("the config is not a JSON object");
      }
      return new JsonObject(object(parser));
    } catch (IOException e) {
      throw new UncheckedIOException("the config is not valid JSON", e);
    }
  }

  private static Map<String, @Nullable Object> object(JsonParser parser) throws IOException {
    Map<String, @Nullable Object> fields = new LinkedHashMap<>();
    for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
      parser.nextToken();
      fields.put(name, value(parser));
    }
    return fields;
  }

  private static List<@Nullable Object> array(JsonParser parser) throws IOException {
    List<@Nullable Object> items = new ArrayList<>();
    while (parser.nextToken() != JsonToken.END_ARRAY) {
      items.add(value(parser));
    }
    return items;
  }

  private static @Nullable Object value(JsonParser parser) throws IOException {
    return switch (parser.currentToken()) {
      case START_OBJECT -> object(parser);
      case START_ARRAY -> array(parser);
      case VALUE_NUMBER_INT -> parser.getNumberValue();
      case VALUE_NUMBER_FLOAT -> fraction(parser.getText());
      case VALUE_TRUE, VALUE_FALSE -> parser.getBooleanValue();
      case VALUE_NULL -> null;
      default -> parser.getText();
    };
  }

  /** Returns a double wherever that keeps the digits, since verticles expect a double. */
  private static Number fraction(String typed) {
    Double nearest = Double.valueOf(typed);
    return nearest.toString().equals(typed) ? nearest : new TypedDecimal(typed);
  }
}
