package io.weft.simulator;

import io.weft.api.AppId;
import io.weft.api.Schedule;
import io.weft.engine.state.ClusterState;
import io.weft.protocol.report.EventReport;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;

/**
 * Checks that no time of a schedule fires twice or is dropped unreported. It knows only what users
 * can see: the events, the apps, and the processes that the nodes run.
 */
final class SchedulePromises {
  private static final String PROMISE = "14: ";
  private static final Pattern TIME = Pattern.compile("\\d{4}-\\d\\d-\\d\\dT[\\d:]+[+-][\\d:]{5}");

  /** What has become of the times of one schedule. */
  private static final class Account {
    final NavigableSet<Long> times;
    final Map<Long, EventReport> fired = new HashMap<>();
    final Map<Long, AppId> ran = new HashMap<>();
    final Set<Long> missed = new HashSet<>();

    Account(NavigableSet<Long> times) {
      this.times = times;
    }
  }

  private final Map<String, Account> accounts = new TreeMap<>();
  private final Set<AppId> replaced = new HashSet<>();
  private final Timeline time;
  private long lastEvent;

  SchedulePromises(Timeline time, Map<String, NavigableSet<Long>> timesByName) {
    this.time = time;
    timesByName.forEach((name, times) -> accounts.put(name, new Account(times)));
  }

  /** Call this on the engine's thread. Returns the events that are new. */
  List<EventReport> look(ClusterState state) {
    state.tenants().schedules().all().stream()
        .filter(schedule -> schedule.rule().overlap() != Schedule.Overlap.ALLOW)
        .forEach(
            schedule ->
                time.check(
                    state.appIndex().unsettled().stream()
                            .filter(app -> app.spec().name().equals(schedule.name()))
                            .count()
                        <= 1,
                    () -> PROMISE + "two runs of " + schedule.name() + " are live"));
    return state.events().newestFirst().takeWhile(event -> event.number() > lastEvent).toList();
  }

  /** Takes events that are committed, the newest first. */
  void read(List<EventReport> events) {
    for (int index = events.size() - 1; index >= 0; index--) {
      EventReport event = events.get(index);
      if (event.number() > lastEvent) {
        lastEvent = event.number();
        accounts.keySet().stream()
            .filter(event.message()::contains)
            .forEach(name -> note(name, event));
      }
    }
  }

  void running(VirtualProcess process) {
    String name = process.work.task().name();
    long due = timesIn(process.grant.variables().get("WEFT_SCHEDULED_TIME")).get(0);
    AppId first = accounts.get(name).ran.computeIfAbsent(due, any -> process.grant.app());
    time.check(
        first.equals(process.grant.app()), () -> PROMISE + describe(name, due) + " fired twice");
  }

  /** Checks every time in a range. If the range was {@code calm}, none may have been missed. */
  void audit(long fromMillis, long untilMillis, boolean calm) {
    accounts.forEach(
        (name, account) -> {
          for (long due : account.times.subSet(fromMillis, true, untilMillis, true)) {
            EventReport event = account.fired.get(due);
            time.check(
                event != null || (!calm && account.missed.contains(due)),
                () ->
                    PROMISE
                        + describe(name, due)
                        + (account.missed.contains(due)
                            ? " was missed without a fault"
                            : " was dropped unreported"));
            AppId app = event == null ? null : event.app();
            time.check(
                Objects.equals(app, account.ran.get(due)) || replaced.contains(app),
                () ->
                    PROMISE
                        + describe(name, due)
                        + " was reported as "
                        + app
                        + ", and ran as "
                        + account.ran.get(due));
          }
        });
  }

  String summary() {
    return "%d times ran, %d were skipped, %d replaced and %d missed"
        .formatted(
            accounts.values().stream().mapToInt(each -> each.ran.size()).sum(),
            accounts.values().stream()
                .flatMap(each -> each.fired.values().stream())
                .filter(event -> event.app() == null)
                .count(),
            replaced.size(),
            accounts.values().stream().mapToInt(each -> each.missed.size()).sum());
  }

  private void note(String name, EventReport event) {
    Account account = accounts.get(name);
    List<Long> named = timesIn(event.message());
    time.check(
        account.times.containsAll(named), () -> PROMISE + "no such time: " + event.message());
    switch (event.kind()) {
      case "submitted", "skipped" ->
          time.check(
              account.fired.put(named.get(0), event) == null,
              () -> PROMISE + describe(name, named.get(0)) + " fired twice");
      case "missed" ->
          account.missed.addAll(
              account.times.subSet(named.get(0), true, named.get(named.size() - 1), true));
      case "killed" -> replaced.add(event.app());
      default -> time.check(!event.kind().endsWith("failed"), () -> PROMISE + event.message());
    }
  }

  private static List<Long> timesIn(String text) {
    return TIME.matcher(text)
        .results()
        .map(found -> OffsetDateTime.parse(found.group()).toInstant().toEpochMilli())
        .toList();
  }

  private static String describe(String name, long dueMillis) {
    return Instant.ofEpochMilli(dueMillis) + " of " + name;
  }
}
