package io.weft.engine.decision;

import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.engine.state.App;
import io.weft.protocol.report.AppReport;
import io.weft.protocol.report.AppUpdate;
import io.weft.protocol.report.ContainerReport;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Remembers which containers of a followed app have changed lately, once for all its followers. A
 * follower is only a {@link Position} in it.
 */
public final class ChangeFeed {
  /**
   * How many changed containers are remembered. A large app gets a quarter of its containers
   * instead.
   */
  public static final int MIN_REMEMBERED = 10_000;

  /** About what a container's report takes as JSON, without its texts and ports. */
  private static final int REPORT_BYTES = 500;

  private static final int PORT_BYTES = 50;
  private static final ContainerId FIRST = new ContainerId(0, 0);

  /**
   * How far a follower has read.
   *
   * @param change the number of the last change that the follower has seen
   * @param listFrom the next container, while the follower is reading the list of all containers
   */
  public record Position(long change, @Nullable ContainerId listFrom) {
    /**
     * A position before every remembered change, so that the follower begins with the full list.
     */
    public static final Position START = new Position(-1, null);
  }

  /**
   * One update for a follower, with the estimated size of its containers as JSON, and whether more
   * is ready to be read.
   */
  public record Piece(AppUpdate update, int bytes, Position next, boolean more) {}

  /** The changed containers by change number. A container appears only under its latest change. */
  private final NavigableMap<Long, ContainerId> byChange = new TreeMap<>();

  private final Map<ContainerId, Long> changeOf = new HashMap<>();
  private long latest;
  private long forgotten;
  private int followers;

  void addFollower() {
    followers++;
  }

  /** Returns whether the last follower has gone. */
  boolean removeFollower() {
    return --followers == 0;
  }

  void changed(App app, ContainerId container) {
    Long earlier = changeOf.put(container, ++latest);
    if (earlier != null) {
      byChange.remove(earlier);
    }
    byChange.put(latest, container);
    if (byChange.size() > Math.max(MIN_REMEMBERED, app.containers().all().size() / 4)) {
      forgotten = byChange.firstKey();
      changeOf.remove(byChange.remove(forgotten));
    }
  }

  /**
   * Reads the next piece. A follower that has missed a forgotten change gets the list of all
   * containers again.
   */
  public Piece read(
      App app,
      Position from,
      int maxBytes,
      AppReport summary,
      Function<Container, ContainerReport> reporter) {
    PieceBuilder builder = new PieceBuilder(reporter, maxBytes);
    Position next;
    if (from.listFrom() != null) {
      next = new Position(from.change(), list(app, from.listFrom(), builder));
    } else if (from.change() < forgotten) {
      next = new Position(latest, list(app, FIRST, builder));
    } else {
      next = new Position(changesAfter(app, from.change(), builder), null);
    }
    boolean more = next.listFrom() != null || next.change() < latest;
    AppUpdate update = new AppUpdate(summary, builder.containers, app.isSettled() && !more);
    return new Piece(update, builder.bytes, next, more);
  }

  /**
   * Adds containers from {@code first} on. Returns the first that did not fit, or null if all did.
   */
  private static @Nullable ContainerId list(App app, ContainerId first, PieceBuilder builder) {
    for (Container container : app.containers().from(first)) {
      if (builder.isFull()) {
        return container.id();
      }
      builder.add(container);
    }
    return null;
  }

  /**
   * Adds the containers that changed after {@code seen}, and returns the last change that fitted. A
   * changed container may be gone, since a service forgets old instances.
   */
  private long changesAfter(App app, long seen, PieceBuilder builder) {
    for (Map.Entry<Long, ContainerId> change : byChange.tailMap(seen, false).entrySet()) {
      if (builder.isFull()) {
        return change.getKey() - 1;
      }
      app.containers().find(change.getValue()).ifPresent(builder::add);
    }
    return latest;
  }

  private static final class PieceBuilder {
    final List<ContainerReport> containers = new ArrayList<>();
    final Function<Container, ContainerReport> reporter;
    final int maxBytes;
    int bytes;

    PieceBuilder(Function<Container, ContainerReport> reporter, int maxBytes) {
      this.reporter = reporter;
      this.maxBytes = maxBytes;
    }

    boolean isFull() {
      return bytes >= maxBytes;
    }

    void add(Container container) {
      ContainerReport report = reporter.apply(container);
      containers.add(report);
      bytes +=
          REPORT_BYTES
              + PORT_BYTES * report.ports().size()
              + Objects.toString(report.message(), "").length();
    }
  }
}
