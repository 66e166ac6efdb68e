package io.weft.protocol;

import com.fasterxml.jackson.databind.util.StdConverter;
import io.weft.api.Launch;
import io.weft.api.Placement;
import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.WeakHashMap;

/** Saves memory by replacing a freshly decoded value with an equal one that is already in use. */
abstract class Interner<T> extends StdConverter<T, T> {
  /** The types that many records repeat, and that a user can make large. */
  static final Map<Class<?>, Interner<?>> BY_TYPE =
      Map.of(
          Launch.class, new Interner<Launch>() {}, Placement.class, new Interner<Placement>() {});

  private final Map<T, WeakReference<T>> inUse = new WeakHashMap<>();

  @Override
  public synchronized T convert(T decoded) {
    WeakReference<T> known = inUse.get(decoded);
    T earlier = known == null ? null : known.get();
    if (earlier != null) {
      return earlier;
    }
    inUse.put(decoded, new WeakReference<>(decoded));
    return decoded;
  }
}
