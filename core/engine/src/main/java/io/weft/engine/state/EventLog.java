package io.weft.engine.state;

import static java.util.Objects.requireNonNullElse;

import io.weft.api.Sizes;
import io.weft.protocol.Footprint;
import io.weft.protocol.report.EventReport;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * The latest events. When it is full, the user whose events take the most bytes loses the oldest of
 * them. Events about nodes and ResourceManagers count as one more user's.
 */
public final class EventLog {
  private static final int KEPT = 10_000;
  private static final long KEPT_BYTES = 4 * Sizes.MIB;
  private static final String NOBODY = "";

  private static final class Share {
    final Deque<Entry.EventRecorded> events = new ArrayDeque<>();
    long bytes;
  }

  private final NavigableMap<Long, Entry.EventRecorded> byNumber = new TreeMap<>();
  private final Map<String, Share> shares = new TreeMap<>();
  private long bytes;

  public long nextNumber() {
    return byNumber.isEmpty() ? 1 : byNumber.lastKey() + 1;
  }

  public Stream<EventReport> newestFirst() {
    return byNumber.descendingMap().values().stream().map(Entry.EventRecorded::event);
  }

  void add(Entry.EventRecorded eventRecorded) {
    long size = Footprint.of(eventRecorded);
    while (byNumber.size() >= KEPT || (bytes + size > KEPT_BYTES && !byNumber.isEmpty())) {
      dropOne();
    }
    Share share = shares.computeIfAbsent(ownerOf(eventRecorded), first -> new Share());
    share.events.add(eventRecorded);
    share.bytes += size;
    byNumber.put(eventRecorded.event().number(), eventRecorded);
    bytes += size;
  }

  void snapshot(Consumer<Image> images) {
    byNumber.values().forEach(eventRecorded -> images.accept(new Image.EntryImage(eventRecorded)));
  }

  private void dropOne() {
    Share largest = Collections.max(shares.values(), Comparator.comparingLong(each -> each.bytes));
    Entry.EventRecorded oldest = largest.events.remove();
    long size = Footprint.of(oldest);
    largest.bytes -= size;
    bytes -= size;
    byNumber.remove(oldest.event().number());
    if (largest.events.isEmpty()) {
      shares.remove(ownerOf(oldest));
    }
  }

  private static String ownerOf(Entry.EventRecorded eventRecorded) {
    return requireNonNullElse(eventRecorded.owner(), NOBODY);
  }
}
