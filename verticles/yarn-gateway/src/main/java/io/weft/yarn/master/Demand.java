package io.weft.yarn.master;

import static java.util.Objects.requireNonNull;

import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Resources;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/**
 * Turns the absolute counts of one YARN master into Weft's asks.
 *
 * <p>A count says how many more containers the master wants than it has been handed. Those that are
 * granted but not yet handed over count against it, which YARN's own scheduler forgets. Only the
 * {@code *} row counts: the rows of hosts and racks describe the same containers.
 */
public final class Demand {
  public static final String ANYWHERE = "*";

  /** What a master's rows are grouped by. A lower priority goes first. */
  public record Kind(int priority, long requestId, Resources size) {}

  /** {@code place} is a host, a rack or {@link #ANYWHERE}. {@code label} may be empty. */
  public record Row(Kind kind, String place, int count, String label) {}

  /** The cluster. */
  interface Supply {
    /** Returns the ask's key. */
    String ask(Kind kind, int count, Set<String> places, String label);

    void cancel(String key);

    void release(ContainerId container);
  }

  private static final class Line {
    final Set<String> places = new TreeSet<>();

    /** By key, how many each open ask has left. */
    final Map<String, Integer> asks = new LinkedHashMap<>();

    final Deque<Container> granted = new ArrayDeque<>();
    String label = "";
    int owed;
  }

  private final Map<Kind, Line> lines = new LinkedHashMap<>();
  private final Map<String, Kind> kindsByAsk = new HashMap<>();
  private final Supply supply;

  Demand(Supply supply) {
    this.supply = supply;
  }

  void update(List<Row> rows) {
    for (Row row : rows) {
      Line line = lines.computeIfAbsent(row.kind(), first -> new Line());
      if (row.place().equals(ANYWHERE)) {
        line.owed = Math.max(0, Math.min(Ask.MAX_COUNT, row.count()));
        line.label = row.label();
      } else if (row.count() > 0) {
        line.places.add(row.place());
      } else {
        line.places.remove(row.place());
      }
    }
    rows.stream().map(Row::kind).distinct().forEach(this::balance);
  }

  /**
   * Returns false if the ask is not open here, as when it was cancelled while the grant was on its
   * way.
   */
  boolean granted(Container container) {
    String key = requireNonNull(container.ask());
    Kind kind = kindsByAsk.get(key);
    if (kind == null) {
      return false;
    }
    Line line = requireNonNull(lines.get(kind));
    line.granted.add(container);
    if (line.asks.merge(key, -1, Integer::sum) == 0) {
      line.asks.remove(key);
      kindsByAsk.remove(key);
    }
    return true;
  }

  /** Returns whether the master had not been handed it, in which case it is asked for again. */
  boolean withdraw(ContainerId container) {
    for (Map.Entry<Kind, Line> line : lines.entrySet()) {
      if (line.getValue().granted.removeIf(each -> each.id().equals(container))) {
        balance(line.getKey());
        return true;
      }
    }
    return false;
  }

  List<Container> handOver() {
    List<Container> all = new ArrayList<>();
    for (Line line : lines.values()) {
      line.owed -= line.granted.size();
      all.addAll(line.granted);
      line.granted.clear();
    }
    lines.values().removeIf(line -> line.owed == 0);
    return all;
  }

  void clear() {
    List.copyOf(lines.keySet()).forEach(kind -> update(List.of(new Row(kind, ANYWHERE, 0, ""))));
    lines.clear();
  }

  /** An ask never changes, so to want fewer is to cancel and ask anew. */
  private void balance(Kind kind) {
    Line line = requireNonNull(lines.get(kind));
    while (line.granted.size() > line.owed) {
      supply.release(line.granted.removeLast().id());
    }
    int missing =
        line.owed
            - line.granted.size()
            - line.asks.values().stream().mapToInt(Integer::intValue).sum();
    List<String> keys = new ArrayList<>(line.asks.keySet());
    while (missing < 0) {
      String newest = keys.remove(keys.size() - 1);
      missing += requireNonNull(line.asks.remove(newest));
      kindsByAsk.remove(newest);
      supply.cancel(newest);
    }
    if (missing > 0) {
      String key = supply.ask(kind, missing, line.places, line.label);
      line.asks.put(key, missing);
      kindsByAsk.put(key, kind);
    }
  }
}
