package io.weft.protocol;

import io.weft.api.AppSpec;
import io.weft.api.Container;
import io.weft.api.Launch;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Estimates the bytes of heap that a value takes. The estimate follows from the value's content
 * alone, so it is the same in every JVM, and a field that is added to a record counts at once.
 */
public final class Footprint {
  private static final int HEADER_BYTES = 16;
  private static final int REFERENCE_BYTES = 4;
  private static final int BOX_BYTES = 24;
  private static final int SEQUENCE_BYTES = 40;
  private static final int MAP_BYTES = 64;
  private static final int MAP_ENTRY_BYTES = 40;

  private static final Set<Class<?>> KEPT_BY_THE_STATE =
      Set.of(AppSpec.class, Launch.class, Container.class, Blob.class);

  private record Layout(int ownBytes, List<Method> references) {}

  private static final ClassValue<Layout> LAYOUTS =
      new ClassValue<>() {
        @Override
        protected Layout computeValue(Class<?> type) {
          RecordComponent[] parts = type.getRecordComponents();
          List<Method> references =
              Stream.of(parts)
                  .filter(part -> !part.getType().isPrimitive())
                  .map(RecordComponent::getAccessor)
                  .toList();
          references.forEach(accessor -> accessor.setAccessible(true));
          int primitives = parts.length - references.size();
          return new Layout(
              HEADER_BYTES + REFERENCE_BYTES * references.size() + Long.BYTES * primitives,
              references);
        }
      };

  private Footprint() {}

  /**
   * Estimates a value that consists of records, collections, maps, text, {@link Blob}s and small
   * scalars.
   */
  public static long of(@Nullable Object value) {
    return measure(value, Set.of());
  }

  /**
   * Estimates a message without its specs, launches, containers and blobs, since the engine's state
   * holds those objects anyway.
   */
  public static long besidesState(Object message) {
    return measure(message, KEPT_BY_THE_STATE);
  }

  private static long measure(@Nullable Object value, Set<Class<?>> shared) {
    if (value == null || value instanceof Enum<?> || shared.contains(value.getClass())) {
      return 0;
    } else if (value instanceof String text) {
      return SEQUENCE_BYTES + (long) text.length() * bytesPerCharacter(text);
    } else if (value instanceof Record record) {
      return measureRecord(record, shared);
    } else if (value instanceof Blob blob) {
      return SEQUENCE_BYTES + (long) blob.length();
    } else if (value instanceof Collection<?> items) {
      return SEQUENCE_BYTES + (long) REFERENCE_BYTES * items.size() + measureAll(items, shared);
    } else if (value instanceof Map<?, ?> map) {
      return MAP_BYTES
          + (long) MAP_ENTRY_BYTES * map.size()
          + measureAll(map.keySet(), shared)
          + measureAll(map.values(), shared);
    }
    return BOX_BYTES;
  }

  private static long measureAll(Collection<?> items, Set<Class<?>> shared) {
    long bytes = 0;
    for (Object item : items) {
      bytes += measure(item, shared);
    }
    return bytes;
  }

  private static long measureRecord(Record record, Set<Class<?>> shared) {
    Layout layout = LAYOUTS.get(record.getClass());
    long bytes = layout.ownBytes();
    try {
      for (Method accessor : layout.references()) {
        bytes += measure(accessor.invoke(record), shared);
      }
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("cannot measure a " + record.getClass().getSimpleName(), e);
    }
    return bytes;
  }

  /** The JVM stores Latin-1 text in one byte for each character, and any other text in two. */
  private static int bytesPerCharacter(String text) {
    for (int index = 0; index < text.length(); index++) {
      if (text.charAt(index) > 0xff) {
        return 2;
      }
    }
    return 1;
  }
}
