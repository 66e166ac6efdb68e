package io.weft.engine.state;

import static java.util.Objects.requireNonNull;

import io.weft.api.Container;
import io.weft.api.Sizes;
import io.weft.protocol.Footprint;
import io.weft.protocol.report.UsageReport;
import java.util.Comparator;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** What ended containers have held, by day, user and queue. The history outlives their apps. */
public final class UsageHistory {
  private static final long DAY_MILLIS = 86_400_000;
  private static final int DAYS = 400;
  private static final int MAX_ROWS = 200_000;
  private static final int ROW_BYTES = 72;

  /** If submits may create queues, one user could otherwise push out everyone's rows. */
  private static final int QUEUES_PER_USER_AND_DAY = 100;

  private static final String OTHER_QUEUES = "(other)";

  /** Days count from 1970, in UTC. */
  private record Key(long day, String user, String queue) {}

  private final NavigableMap<Key, UsageReport> rows =
      new TreeMap<>(
          Comparator.comparingLong(Key::day).thenComparing(Key::user).thenComparing(Key::queue));

  private final MemoryAccounts accounts;

  UsageHistory(MemoryAccounts accounts) {
    this.accounts = accounts;
  }

  /** The start of the day that a moment lies in. */
  public static long startOfDay(long millis) {
    return millis - Math.floorMod(millis, DAY_MILLIS);
  }

  /**
   * The usage of a container between {@code fromMillis} and {@code toMillis}. The container lived
   * until {@code endMillis}, and used {@code cpuMillis} in all.
   */
  public static UsageReport usageBetween(
      App app,
      Container container,
      long cpuMillis,
      long endMillis,
      long fromMillis,
      long toMillis) {
    long lifeMillis = endMillis - container.grantedAtMillis();
    long millis =
        Math.max(
            0, Math.min(endMillis, toMillis) - Math.max(container.grantedAtMillis(), fromMillis));
    double seconds = millis / 1000.0;
    return new UsageReport(
        app.user(),
        app.queue(),
        endMillis < toMillis ? 1 : 0,
        seconds * container.resources().memoryBytes() / Sizes.GIB,
        seconds * container.resources().cpus(),
        cpuMillis / 1000.0 * (lifeMillis <= 0 ? 1 : (double) millis / (double) lifeMillis));
  }

  public Stream<UsageReport> since(long millis) {
    return rows.tailMap(new Key(Math.floorDiv(millis, DAY_MILLIS), "", "")).values().stream();
  }

  /** Adds an ended container's usage, divided among the days on which it ran. */
  void record(App app, Container ended) {
    long endMillis = requireNonNull(ended.endedAtMillis());
    long last = endMillis / DAY_MILLIS;
    long cpuMillis = requireNonNull(ended.exit()).usage().cpuMillis();
    for (long day = Math.max(last - DAYS, Math.min(last, ended.grantedAtMillis() / DAY_MILLIS));
        day <= last;
        day++) {
      UsageReport part =
          usageBetween(app, ended, cpuMillis, endMillis, day * DAY_MILLIS, (day + 1) * DAY_MILLIS);
      add(day, hasRowFor(day, part) ? part : part.inQueue(OTHER_QUEUES));
    }
    while (rows.size() > MAX_ROWS || rows.firstKey().day() < last - DAYS) {
      UsageReport oldest = requireNonNull(rows.pollFirstEntry()).getValue();
      accounts.charge(oldest.user(), -costOf(oldest));
    }
  }

  void add(long day, UsageReport usage) {
    int before = rows.size();
    rows.merge(new Key(day, usage.user(), usage.queue()), usage, UsageReport::plus);
    if (rows.size() > before) {
      accounts.charge(usage.user(), costOf(usage));
    }
  }

  private boolean hasRowFor(long day, UsageReport usage) {
    String user = usage.user();
    return rows.containsKey(new Key(day, user, usage.queue()))
        || rows.subMap(new Key(day, user, ""), new Key(day, user + "\0", "")).size()
            < QUEUES_PER_USER_AND_DAY;
  }

  private static long costOf(UsageReport row) {
    return ROW_BYTES + Footprint.of(row);
  }

  void snapshot(Consumer<Image> images) {
    rows.forEach((key, usage) -> images.accept(new Image.UsageImage(key.day(), usage)));
  }
}
