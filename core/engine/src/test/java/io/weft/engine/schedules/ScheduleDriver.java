package io.weft.engine.schedules;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.api.AppSpec;
import io.weft.api.ContainerId;
import io.weft.api.FileRef;
import io.weft.api.Outcome;
import io.weft.engine.EngineHarness;
import io.weft.engine.state.App;
import io.weft.engine.state.StoredSchedule;
import io.weft.protocol.Caller;
import io.weft.protocol.TokenFacts;
import io.weft.protocol.document.Documents;
import io.weft.protocol.document.SpecFormat;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.report.ScheduleChange;
import io.weft.protocol.report.ScheduleReport;
import io.weft.protocol.session.NodeEvent;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.function.BiFunction;
import org.junit.jupiter.api.BeforeEach;

/** Drives the schedules of an engine, whose clock a test sets. */
abstract class ScheduleDriver {
  static final TokenFacts ANN = tokenOf("ann", "team");
  static final TokenFacts BOB = tokenOf("bob", "team");
  static final String UPLOAD = "0".repeat(64);

  EngineHarness cluster = new EngineHarness();

  @BeforeEach
  void start() {
    cluster.join(EngineHarness.node("a", 64));
    at("01T00:10");
  }

  static TokenFacts tokenOf(String user, String... groups) {
    return new TokenFacts(
        "token of " + user, new Caller(user, List.of(groups), Caller.Role.USER), 0, null, null);
  }

  static AppSpec spec(String yaml) {
    return SpecFormat.read(
        Documents.parse("spec", yaml.getBytes(UTF_8)),
        "app",
        path -> new FileRef(path, UPLOAD, false));
  }

  static AppSpec nightly(String keys) {
    return nightly(keys, "");
  }

  static AppSpec nightly(String keys, String taskKeys) {
    return spec("{name: nightly, tasks: {t: {command: [x], %s}}, %s}".formatted(taskKeys, keys));
  }

  /** A time in January 2027, in UTC, such as {@code 02T03:00}. */
  static long millis(String dayAndTime) {
    return OffsetDateTime.parse("2027-01-" + dayAndTime + "Z").toInstant().toEpochMilli();
  }

  void at(String dayAndTime) {
    cluster.setClock(millis(dayAndTime));
    cluster.elapse(1, "a");
  }

  <R> R call(BiFunction<ScheduleManager, Long, R> call) {
    return cluster.step(
        engine -> engine.withSchedules(schedules -> call.apply(schedules, cluster.nowMillis())));
  }

  ScheduleChange submit(TokenFacts token, AppSpec spec) {
    return call((schedules, now) -> schedules.submit(token, spec, now));
  }

  StoredSchedule stored() {
    return cluster.state().tenants().schedules().all().iterator().next();
  }

  ScheduleReport report() {
    return call((schedules, now) -> schedules.report(stored(), now));
  }

  /** The times for which the remembered runs were due, as in {@code 02T03:00}. */
  List<String> runs() {
    return cluster.state().apps().stream()
        .map(app -> app.submitted().scheduled().due().substring(8, 16))
        .toList();
  }

  /** Lets each time pass, and ends the run that it starts. */
  void runAt(String... times) {
    for (String time : times) {
      at(time);
      finish(Outcome.succeeded());
    }
  }

  void finish(Outcome outcome) {
    for (App run : List.copyOf(cluster.state().appIndex().unsettled())) {
      ContainerId master = cluster.master(run.id());
      cluster.call(master, new MasterCall.Finish(outcome));
      cluster.exit(master, 0);
    }
  }

  void takeOver() {
    cluster.restart();
    cluster.join(
        EngineHarness.node("a", 64),
        cluster.state().node("a").containers().stream()
            .map(id -> new NodeEvent.Started(id, 1, null))
            .toArray(NodeEvent[]::new));
  }

  List<String> alerts() {
    return cluster.state().alerts().outbox().stream()
        .map(each -> each.alert().event() + ": " + each.alert().message())
        .toList();
  }
}
