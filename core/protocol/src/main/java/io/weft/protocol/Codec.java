package io.weft.protocol;

import com.fasterxml.jackson.annotation.JsonAutoDetect.Visibility;
import com.fasterxml.jackson.annotation.PropertyAccessor;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.deser.std.FromStringDeserializer;
import com.fasterxml.jackson.databind.introspect.Annotated;
import com.fasterxml.jackson.databind.introspect.AnnotatedClass;
import com.fasterxml.jackson.databind.introspect.JacksonAnnotationIntrospector;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.jsontype.NamedType;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.ser.std.ToStringSerializer;
import io.weft.api.AppId;
import io.weft.api.ContainerId;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.commons.lang3.function.FailableSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Encodes and decodes the JSON that Weft sends and stores. Decoding skips unknown fields, so a
 * later release may add fields.
 */
public final class Codec {
  private static final ObjectMapper MAPPER =
      JsonMapper.builder()
          .annotationIntrospector(new TypeRules())
          .visibility(PropertyAccessor.IS_GETTER, Visibility.NONE)
          .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
          .disable(SerializationFeature.FAIL_ON_EMPTY_BEANS)
          .enable(SerializationFeature.WRITE_ENUMS_USING_TO_STRING)
          .enable(DeserializationFeature.READ_ENUMS_USING_TO_STRING)
          .addModule(valuesAsText())
          .build();

  private Codec() {}

  public static byte[] encode(Object value) {
    try {
      return MAPPER.writeValueAsBytes(value);
    } catch (JsonProcessingException e) {
      throw new IllegalStateException("cannot encode a " + value.getClass().getSimpleName(), e);
    }
  }

  /** Builds the readers of these types in advance, so that their first decoding is quick. */
  public static void prepare(Class<?>... types) {
    Stream.of(types).forEach(MAPPER::readerFor);
  }

  public static JsonNode tree(Object value) {
    return MAPPER.valueToTree(value);
  }

  /**
   * As {@link #tree}, but parses any raw JSON inside the value, and keeps the digits of numbers.
   */
  public static JsonNode exactTree(Object value) {
    try {
      return MAPPER
          .reader()
          .with(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          .without(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
          .readTree(encode(value));
    } catch (IOException e) {
      throw new IllegalArgumentException("it holds raw text that is not JSON", e);
    }
  }

  /** Returns indented JSON, for people. */
  public static String pretty(Object value) {
    return tree(value).toPrettyString();
  }

  /** Reads a value, or throws {@link IllegalArgumentException} if the bytes do not hold one. */
  public static <T> T decode(byte[] json, Class<T> type) {
    return decode(type, () -> MAPPER.readValue(json, type));
  }

  /** As {@link #decode(byte[], Class)}, from a stream, for JSON that may be too large to buffer. */
  public static <T> T decode(InputStream json, Class<T> type) {
    return decode(type, () -> MAPPER.readValue(json, type));
  }

  private static <T> T decode(Class<T> type, FailableSupplier<T, IOException> reading) {
    try {
      T value = reading.get();
      if (value == null) {
        throw new IOException("it is null");
      }
      return value;
    } catch (IOException e) {
      String cause =
          e instanceof JsonProcessingException bad ? bad.getOriginalMessage() : e.getMessage();
      throw new IllegalArgumentException("not a valid " + type.getSimpleName() + ": " + cause, e);
    }
  }

  private static SimpleModule valuesAsText() {
    return new SimpleModule()
        .addSerializer(AppId.class, ToStringSerializer.instance)
        .addSerializer(ContainerId.class, ToStringSerializer.instance)
        .addSerializer(Duration.class, ToStringSerializer.instance)
        .addDeserializer(AppId.class, fromText(AppId.class, AppId::parse))
        .addDeserializer(ContainerId.class, fromText(ContainerId.class, ContainerId::parse))
        .addDeserializer(
            Duration.class, fromText(Duration.class, text -> Optional.of(Duration.parse(text))));
  }

  private static <T> FromStringDeserializer<T> fromText(
      Class<T> type, Function<String, Optional<T>> parser) {
    return new FromStringDeserializer<>(type) {
      @Override
      protected T _deserialize(String text, DeserializationContext context) {
        return parser.apply(text).orElseThrow(IllegalArgumentException::new);
      }
    };
  }

  /** Tells Jackson which types to intern, and the names and subtypes of sealed interfaces. */
  private static final class TypeRules extends JacksonAnnotationIntrospector {
    private static final long serialVersionUID = 1;

    @Override
    public @Nullable Object findDeserializationConverter(Annotated annotated) {
      Object interner =
          annotated instanceof AnnotatedClass ? Interner.BY_TYPE.get(annotated.getRawType()) : null;
      return interner != null ? interner : super.findDeserializationConverter(annotated);
    }

    @Override
    public String findTypeName(AnnotatedClass annotated) {
      return TypeNames.of(annotated.getRawType());
    }

    /** A sealed interface's permitted records are the only subtypes that are ever read. */
    @Override
    public List<NamedType> findSubtypes(Annotated annotated) {
      Class<?> type = annotated.getRawType();
      if (!type.isInterface() || !type.isSealed()) {
        return List.of();
      }
      return Stream.of(type.getPermittedSubclasses()).map(NamedType::new).toList();
    }
  }
}
