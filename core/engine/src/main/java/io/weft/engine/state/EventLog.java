package io.weft.engine.state;

import static java.util.Objects.requireNonNullElse;

import io.weft.api.Sizes;
import io.weft.protocol.Footprint;
import io.weft.protocol.report.EventReport;
import java.util.Comparator;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * The latest events. When the log is full, the user whose events take the most bytes loses the
 * oldest of them. Events about nodes and ResourceManagers count as one more user's.
 */
public final class EventLog {
  private static final int KEPT = 10_000;
  private static final long KEPT_BYTES = 4 * Sizes.MIB;
  private static final String NOBODY = "";

  private final UserShares<Entry.EventRecorded> events =
      new UserShares<>(Comparator.comparingLong(entry -> entry.event().number()), Footprint::of);

  public long nextNumber() {
    return events.all().isEmpty() ? 1 : events.all().last().event().number() + 1;
  }

  public Stream<EventReport> newestFirst() {
    return events.all().descendingSet().stream().map(Entry.EventRecorded::event);
  }

  void add(Entry.EventRecorded entry) {
    long size = Footprint.of(entry);
    while (events.all().size() >= KEPT
        || (events.bytes() + size > KEPT_BYTES && !events.all().isEmpty())) {
      Entry.EventRecorded oldest = events.oldestOfLargestUser().orElseThrow();
      events.remove(ownerOf(oldest), oldest);
    }
    events.add(ownerOf(entry), entry);
  }

  void snapshot(Consumer<Entry> entries) {
    events.all().forEach(entries);
  }

  private static String ownerOf(Entry.EventRecorded entry) {
    return requireNonNullElse(entry.owner(), NOBODY);
  }
}
