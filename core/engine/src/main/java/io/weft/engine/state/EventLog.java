package io.weft.engine.state;

import io.weft.protocol.report.EventReport;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Consumer;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;

/** The latest events. */
public final class EventLog {
  private static final int KEPT = 10_000;

  private final Deque<EventReport> events = new ArrayDeque<>();

  public long nextNumber() {
    return events.isEmpty() ? 1 : events.getLast().number() + 1;
  }

  public Stream<EventReport> newestFirst() {
    Iterable<EventReport> backwards = events::descendingIterator;
    return StreamSupport.stream(backwards.spliterator(), false);
  }

  void add(EventReport event) {
    events.add(event);
    if (events.size() > KEPT) {
      events.remove();
    }
  }

  void snapshot(Consumer<Image> images) {
    events.forEach(event -> images.accept(new Image.EntryImage(new Entry.Noted(event))));
  }
}
