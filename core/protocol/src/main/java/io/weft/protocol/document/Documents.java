package io.weft.protocol.document;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.dataformat.yaml.YAMLFactory;
import com.fasterxml.jackson.dataformat.yaml.YAMLParser;
import io.weft.api.Refusal;
import io.weft.api.Sizes;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.error.MarkedYAMLException;

/** Turns a YAML or JSON file into a tree of {@link Value}s. */
public final class Documents {
  public static final int MAX_BYTES = 1 << 20;

  /**
   * The size limit of an expanded spec, which is one that {@link SpecFormat#write} has made. An
   * expanded spec has every default and each file's checksum written out, so it is larger than what
   * its user wrote.
   */
  public static final int MAX_EXPANDED_BYTES = 8 << 20;

  /** The content type that marks an expanded spec in a request. */
  public static final String EXPANDED_TYPE = "application/vnd.weft.expanded-spec+json";

  static final int MAX_DEPTH = 32;

  private static final StreamReadConstraints LIMITS =
      StreamReadConstraints.builder().maxNestingDepth(MAX_DEPTH).build();

  /**
   * An expanded spec may have no more tokens than a document of {@link #MAX_BYTES} could, so its
   * tree is no larger.
   */
  private static final StreamReadConstraints EXPANDED_LIMITS =
      LIMITS.rebuild().maxTokenCount(MAX_BYTES).build();

  private static final Pattern MISPLACED_NO_BREAK_SPACE =
      Pattern.compile("(?m)^ *+(?:[\\w-]++:)?\u00a0");

  private static final Pattern JSON_LITERAL =
      Pattern.compile("(?i)true|false|-?(0|[1-9]\\d*)(\\.\\d+)?(e[-+]?\\d+)?");

  private Documents() {}

  public static Value read(Path file) {
    return parse(file.toString(), bytesOf(file));
  }

  /** Returns a file's content, and refuses a file over {@link #MAX_BYTES}. */
  public static byte[] bytesOf(Path file) {
    if (Files.isDirectory(file)) {
      throw Refusal.invalid(file + ": is a folder, not a file");
    }
    try (InputStream in = Files.newInputStream(file)) {
      byte[] bytes = in.readNBytes(MAX_BYTES + 1);
      requireWithinLimit(file.toString(), bytes.length);
      return bytes;
    } catch (IOException e) {
      throw Refusal.invalid(file + ": " + IoErrors.cause(e));
    }
  }

  /** Parses a document. {@code source} is its name in error messages. */
  public static Value parse(String source, byte[] bytes) {
    requireWithinLimit(source, bytes.length);
    String text = TextFiles.decode(source, bytes);
    if (source.toLowerCase(Locale.ROOT).endsWith(".json")) {
      return parseWith(json(), source, text);
    }
    if (text.stripLeading().startsWith("{")) {
      // YAML refuses the tabs and some escapes of JSON, and JSON refuses YAML's {a: b}.
      try {
        return parseWith(json(), source, text);
      } catch (Refusal notJson) {
        return parseWith(yaml(), source, text);
      }
    }
    return parseWith(yaml(), source, text);
  }

  /** How many bytes a request's document of this content type may have. */
  public static int limitOfRequest(@Nullable String contentType) {
    return EXPANDED_TYPE.equals(contentType) ? MAX_EXPANDED_BYTES : MAX_BYTES;
  }

  public static Value parseRequest(@Nullable String contentType, byte[] body) {
    return EXPANDED_TYPE.equals(contentType)
        ? parseExpanded("the request", body)
        : parse("the request", body);
  }

  /** Parses a spec that Weft has written. The caller must limit its length. */
  public static Value parseExpanded(String source, byte[] json) {
    return parseWith(
        new JsonFactory().setStreamReadConstraints(EXPANDED_LIMITS),
        source,
        TextFiles.decode(source, json));
  }

  static void requireWithinLimit(String source, int length) {
    if (length > MAX_BYTES) {
      throw new Refusal(
          Refusal.Kind.TOO_LARGE, source + ": is over the limit of " + Sizes.format(MAX_BYTES));
    }
  }

  /**
   * Text copied from a web page may have no-break spaces. They look like plain spaces, so YAML's
   * own error would puzzle the user.
   */
  private static void refuseNoBreakSpace(String source, String text) {
    Matcher space = MISPLACED_NO_BREAK_SPACE.matcher(text);
    if (space.find()) {
      int line = (int) text.substring(0, space.end()).lines().count();
      throw new Place(source, line, "").refusal("this line has a no-break space; type a plain one");
    }
  }

  /** Allows comments, as Vert.x does in a verticle's config. */
  private static JsonFactory json() {
    return JsonFactory.builder()
        .enable(JsonReadFeature.ALLOW_JAVA_COMMENTS)
        .streamReadConstraints(LIMITS)
        .build();
  }

  private static JsonFactory yaml() {
    return new YAMLFactory().setStreamReadConstraints(LIMITS);
  }

  private static Value parseWith(JsonFactory format, String source, String text) {
    try (JsonParser parser = format.createParser(text)) {
      if (parser.nextToken() == null) {
        return new Value(new Place(source, 1, ""), null);
      }
      Value root = value(parser, new Place(source, line(parser), ""));
      while (parser.nextToken() != null) {
        if (!parser.currentToken().isScalarValue() || !parser.getText().isBlank()) {
          throw new Place(source, line(parser), "")
              .refusal("a second document starts here; a file holds one");
        }
      }
      return root;
    } catch (JsonProcessingException e) {
      refuseNoBreakSpace(source, text);
      throw syntaxError(source, e);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Value value(JsonParser parser, Place place) throws IOException {
    if (parser instanceof YAMLParser yaml && yaml.isCurrentAlias()) {
      throw place.refusal(
          "YAML aliases are not supported; write the value out, or quote it if it is text");
    }
    return switch (parser.currentToken()) {
      case START_OBJECT -> new Value(place, mapping(parser, place));
      case START_ARRAY -> new Value(place, sequence(parser, place));
      case VALUE_NULL -> new Value(place, null);
      // Scalars stay as typed, so that 010, 1.10 and no reach a command unchanged.
      case VALUE_STRING -> new Value(place, parser.getText());
      default -> new Value(place, literalOrText(parser.getText()));
    };
  }

  private static Object literalOrText(String text) {
    return JSON_LITERAL.matcher(text).matches() ? new Value.Literal(text) : text;
  }

  private static Value.Mapping mapping(JsonParser parser, Place place) throws IOException {
    Map<String, Value> entries = new LinkedHashMap<>();
    while (parser.nextToken() == JsonToken.FIELD_NAME) {
      String key = parser.currentName();
      Place keyPlace = place.key(key, line(parser));
      parser.nextToken();
      if (entries.put(key, value(parser, keyPlace)) != null) {
        throw keyPlace.refusal("this key appears twice");
      }
    }
    return new Value.Mapping(entries);
  }

  private static Value.Sequence sequence(JsonParser parser, Place place) throws IOException {
    List<Value> items = new ArrayList<>();
    while (parser.nextToken() != JsonToken.END_ARRAY) {
      items.add(value(parser, place.item(items.size(), line(parser))));
    }
    return new Value.Sequence(items);
  }

  private static int line(JsonParser parser) {
    return parser.currentTokenLocation().getLineNr();
  }

  private static Refusal syntaxError(String source, JsonProcessingException error) {
    if (error.getCause() instanceof MarkedYAMLException yaml && yaml.getProblemMark() != null) {
      String problem = inPlainWords(yaml);
      String context =
          yaml.getContextMark() == null
              ? ""
              : " ("
                  + yaml.getContext()
                  + " from line "
                  + (yaml.getContextMark().getLine() + 1)
                  + ")";
      return new Place(source, yaml.getProblemMark().getLine() + 1, "")
          .refusal("not valid YAML: " + problem + context);
    }
    JsonLocation location = error.getLocation();
    String problem =
        error
            .getOriginalMessage()
            .lines()
            .findFirst()
            .orElse("")
            .replaceAll(" \\([^(]*\\[Source.*|(, from|: enable) `.*", "");
    return new Place(source, location == null ? 1 : location.getLineNr(), "")
        .refusal("cannot be parsed: " + problem);
  }

  private static String inPlainWords(MarkedYAMLException error) {
    String problem = error.getProblem();
    if (problem.contains("(TAB)")) {
      return "this line has a tab; type spaces, not tabs";
    }
    return problem.contains("'@'") || String.valueOf(error.getContext()).contains("an alias")
        ? "a value that begins with * or @ needs quotes, as in \"*/5 * * * *\""
        : problem;
  }
}
