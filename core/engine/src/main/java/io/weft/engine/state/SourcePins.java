package io.weft.engine.state;

import io.weft.api.AppId;
import io.weft.protocol.Pin;
import java.util.Comparator;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * The content that each of an app's versions first found behind its URLs and tags, so that all of a
 * version's containers get the same files.
 */
public final class SourcePins {
  /** What one pin takes of the heap. */
  public static final int PIN_BYTES = 320;

  private record Key(int version, String source) {}

  private final Map<Key, Pin> contents =
      new TreeMap<>(Comparator.comparingInt(Key::version).thenComparing(Key::source));

  public Optional<Pin> find(int version, String source) {
    return Optional.ofNullable(contents.get(new Key(version, source)));
  }

  void add(Entry.SourcePinned pin) {
    contents.put(new Key(pin.version(), pin.source()), pin.pin());
  }

  /** The hashes of the pinned files of which the cluster keeps a copy. */
  Stream<String> copies() {
    return contents.values().stream().filter(Pin::kept).map(Pin::sha256);
  }

  void keepOnly(Set<Integer> ofUrls, Set<Integer> ofImages) {
    contents
        .keySet()
        .removeIf(
            key -> !(Pin.isOfImage(key.source()) ? ofImages : ofUrls).contains(key.version()));
  }

  /** An ended app keeps its images' digests, for its status. */
  void dropUrls() {
    contents.keySet().removeIf(key -> !Pin.isOfImage(key.source()));
  }

  long bytes() {
    return (long) contents.size() * PIN_BYTES;
  }

  void snapshot(AppId app, Consumer<Entry> entries) {
    contents.forEach(
        (key, pin) ->
            entries.accept(new Entry.SourcePinned(app, key.version(), key.source(), pin)));
  }
}
