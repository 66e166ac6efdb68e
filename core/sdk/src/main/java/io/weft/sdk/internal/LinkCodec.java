package io.weft.sdk.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.vertx.core.buffer.Buffer;
import io.weft.protocol.Blob;
import io.weft.protocol.TypeNames;
import io.weft.protocol.Versions;
import java.lang.reflect.Constructor;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Encodes records in a binary form, for a container's link and a master's checkpoint. The form
 * needs no library: a JSON mapper would cost each JVM a third of a second, and could clash with the
 * user's own.
 *
 * <p>A message is a version byte and one value. A value is its length, or -1 for null, followed by
 * its bytes. A record's bytes are the values of its components, preceded by the record's name if
 * the declared type is a sealed interface. Components may be added at the end: extra ones are
 * skipped, and missing ones read as null, false or empty. Only the declared types are ever created,
 * so the bytes cannot name a class.
 */
public final class LinkCodec {
  private static final byte VERSION = 1;

  private static final ClassValue<Shape> SHAPES =
      new ClassValue<>() {
        @Override
        protected Shape computeValue(Class<?> type) {
          RecordComponent[] parts = type.getRecordComponents();
          try {
            return new Shape(
                List.of(parts),
                type.getDeclaredConstructor(
                    Stream.of(parts).map(RecordComponent::getType).toArray(Class<?>[]::new)));
          } catch (NoSuchMethodException e) {
            throw new IllegalStateException("every record has this constructor", e);
          }
        }
      };

  private static final Map<Class<?>, Object> WHEN_MISSING =
      Map.of(boolean.class, false, String.class, "", List.class, List.of(), Map.class, Map.of());

  /** By sealed interface. The JVM would look its records up anew for each message. */
  private static final ClassValue<Map<String, Class<?>>> RECORDS_BY_NAME =
      new ClassValue<>() {
        @Override
        protected Map<String, Class<?>> computeValue(Class<?> type) {
          Map<String, Class<?>> records = new HashMap<>();
          for (Class<?> each : type.getPermittedSubclasses()) {
            records.put(TypeNames.of(each), each);
          }
          return records;
        }
      };

  /** Found only once a null arrives, since reading annotations slows a JVM's start. */
  private static final Map<RecordComponent, Boolean> NULLABLE = new ConcurrentHashMap<>();

  private record Shape(List<RecordComponent> parts, Constructor<?> constructor) {}

  private LinkCodec() {}

  public static <T> Buffer encode(T value, Class<T> type) {
    Buffer out = Buffer.buffer().appendByte(VERSION);
    try {
      write(out, value, type);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("cannot encode a " + type.getSimpleName(), e);
    }
    return out;
  }

  /** Throws {@link IllegalArgumentException} if the bytes do not hold such a value. */
  public static <T> T decode(byte[] bytes, Class<T> type) {
    if (bytes.length > 0 && bytes[0] != VERSION) {
      throw new IllegalArgumentException(
          Versions.mismatch("a " + type.getSimpleName(), bytes[0], VERSION));
    }
    try {
      return type.cast(requireNonNull(read(ByteBuffer.wrap(bytes, 1, bytes.length - 1), type)));
    } catch (ReflectiveOperationException | RuntimeException e) {
      throw new IllegalArgumentException("not a valid " + type.getSimpleName(), e);
    }
  }

  private static void write(Buffer out, @Nullable Object value, Type type)
      throws ReflectiveOperationException {
    int lengthAt = out.length();
    out.appendInt(-1);
    if (value != null) {
      writeContent(out, value, type);
      out.setInt(lengthAt, out.length() - lengthAt - Integer.BYTES);
    }
  }

  private static void writeContent(Buffer out, Object value, Type type)
      throws ReflectiveOperationException {
    if (value instanceof List<?> list) {
      for (Object item : list) {
        write(out, item, argument(type, 0));
      }
    } else if (value instanceof Map<?, ?> map) {
      for (Map.Entry<?, ?> entry : map.entrySet()) {
        write(out, entry.getKey(), argument(type, 0));
        write(out, entry.getValue(), argument(type, 1));
      }
    } else if (value instanceof Record) {
      if (((Class<?>) type).isInterface()) {
        write(out, TypeNames.of(value.getClass()), String.class);
      }
      for (RecordComponent part : SHAPES.get(value.getClass()).parts()) {
        write(out, part.getAccessor().invoke(value), part.getGenericType());
      }
    } else if (value instanceof Blob blob) {
      out.appendBytes(blob.bytes());
    } else {
      out.appendString(value instanceof Enum<?> constant ? constant.name() : value.toString());
    }
  }

  private static @Nullable Object read(ByteBuffer in, Type type)
      throws ReflectiveOperationException {
    int length = in.hasRemaining() ? in.getInt() : -1;
    if (length < 0) {
      return null;
    }
    ByteBuffer content = in.slice(in.position(), length);
    in.position(in.position() + length);
    if (type instanceof ParameterizedType generic) {
      return generic.getRawType() == List.class ? readList(content, type) : readMap(content, type);
    }
    Class<?> declared = (Class<?>) type;
    if (declared.isInterface()) {
      Object name = read(content, String.class);
      return readRecord(content, requireNonNull(RECORDS_BY_NAME.get(declared).get(name)));
    }
    return declared.isRecord() ? readRecord(content, declared) : readScalar(content, declared);
  }

  private static List<Object> readList(ByteBuffer in, Type type)
      throws ReflectiveOperationException {
    List<Object> items = new ArrayList<>();
    while (in.hasRemaining()) {
      items.add(requireNonNull(read(in, argument(type, 0))));
    }
    return items;
  }

  private static Map<Object, Object> readMap(ByteBuffer in, Type type)
      throws ReflectiveOperationException {
    Map<Object, Object> entries = new LinkedHashMap<>();
    while (in.hasRemaining()) {
      entries.put(
          requireNonNull(read(in, argument(type, 0))), requireNonNull(read(in, argument(type, 1))));
    }
    return entries;
  }

  private static Object readRecord(ByteBuffer in, Class<?> type)
      throws ReflectiveOperationException {
    Shape shape = SHAPES.get(type);
    List<@Nullable Object> values = new ArrayList<>();
    for (RecordComponent part : shape.parts()) {
      if (!in.hasRemaining() && WHEN_MISSING.containsKey(part.getType())) {
        values.add(WHEN_MISSING.get(part.getType()));
        continue;
      }
      Object value = read(in, part.getGenericType());
      // A null that got past here would reach the engine, which does not survive an exception.
      if (value == null && !NULLABLE.computeIfAbsent(part, LinkCodec::isNullable)) {
        throw new IllegalArgumentException(part.getName() + " is missing");
      }
      values.add(value);
    }
    return shape.constructor().newInstance(values.toArray());
  }

  private static boolean isNullable(RecordComponent part) {
    return part.getAnnotatedType().isAnnotationPresent(Nullable.class);
  }

  private static Object readScalar(ByteBuffer in, Class<?> type) {
    byte[] bytes = new byte[in.remaining()];
    in.get(bytes);
    if (type == Blob.class) {
      return new Blob(bytes);
    }
    String text = new String(bytes, UTF_8);
    if (type.isEnum()) {
      return Stream.of(type.getEnumConstants())
          .filter(each -> ((Enum<?>) each).name().equals(text))
          .findFirst()
          .orElseThrow();
    }
    return switch (type.getSimpleName()) {
      case "String" -> text;
      case "boolean" -> Boolean.valueOf(text);
      case "int", "Integer" -> Integer.valueOf(text);
      case "long", "Long" -> Long.valueOf(text);
      case "double" -> Double.valueOf(text);
      case "Duration" -> Duration.parse(text);
      default -> throw new IllegalStateException("the link carries no " + type);
    };
  }

  private static Type argument(Type type, int index) {
    return ((ParameterizedType) type).getActualTypeArguments()[index];
  }
}
