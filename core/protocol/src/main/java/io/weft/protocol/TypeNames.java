package io.weft.protocol;

/**
 * Looks up the name under which a record of a sealed interface is stored and sent, for all codecs.
 * See {@link TypeName}.
 */
public final class TypeNames {
  private static final ClassValue<String> NAMES =
      new ClassValue<>() {
        @Override
        protected String computeValue(Class<?> type) {
          TypeName pinned = type.getAnnotation(TypeName.class);
          return pinned == null ? type.getSimpleName() : pinned.value();
        }
      };

  private TypeNames() {}

  public static String of(Class<?> record) {
    return NAMES.get(record);
  }
}
