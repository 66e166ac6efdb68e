package io.weft.engine.bus;

import static java.util.Objects.requireNonNullElse;

import io.weft.api.Refusal;
import io.weft.api.Sizes;
import io.weft.engine.state.Bus;
import io.weft.engine.state.MapState;
import io.weft.protocol.Blob;
import io.weft.protocol.bus.DataAnswer;
import io.weft.protocol.bus.DataCall;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;

/**
 * Lists a shared map a page at a time, so that a large map holds up neither the engine nor a node.
 */
final class MapPages {
  private static final long PAGE_BYTES = 128 * 1024;

  /** The most that a bus of release 0.1.0 could hold, whose containers know no pages. */
  private static final long UNPAGED_BYTES = 8 * Sizes.MIB;

  /** Counted for each entry, so that a page of tiny or expired entries ends too. */
  private static final int ENTRY_BYTES = 128;

  private MapPages() {}

  static DataAnswer answer(Bus bus, long number, DataCall.Entries call, long nowMillis) {
    DataCall.Page page = requireNonNullElse(call.page(), new DataCall.Page(null, false));
    Iterator<MapState.Item> items =
        bus.map(call.map()).map(map -> map.after(page.after())).orElse(Collections.emptyIterator());
    List<Blob> listed = new ArrayList<>();
    long room = call.page() == null ? UNPAGED_BYTES : PAGE_BYTES;
    while (items.hasNext()) {
      MapState.Item item = items.next();
      List<Blob> parts = page.keysOnly() ? List.of(item.key()) : List.of(item.key(), item.value());
      if (!item.hasExpired(nowMillis)) {
        listed.addAll(parts);
      }
      room -= ENTRY_BYTES + parts.stream().mapToInt(Blob::length).sum();
      if (room <= 0 && items.hasNext()) {
        if (call.page() == null) {
          throw Refusal.invalid(
              "an instance of release 0.1.0 lists at most %s of a map; restart its app"
                  .formatted(Sizes.format(UNPAGED_BYTES)));
        }
        listed.add(item.key());
        return DataAnswer.of(number, false, 0, listed);
      }
    }
    return DataAnswer.of(number, true, 0, listed);
  }
}
