package io.weft.protocol;

/** Gives every codec the same name for a record of a sealed interface. */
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
