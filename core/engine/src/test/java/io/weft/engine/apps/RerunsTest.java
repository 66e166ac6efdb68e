package io.weft.engine.apps;

import static io.weft.engine.EngineHarness.OWNER;
import static io.weft.engine.EngineHarness.gib;
import static io.weft.engine.EngineHarness.node;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Launch;
import io.weft.api.Placement;
import io.weft.api.Reason;
import io.weft.api.Task;
import io.weft.api.TaskSpec;
import io.weft.api.Usage;
import io.weft.engine.EngineHarness;
import io.weft.engine.state.MasterSpec;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.report.SavedFiles;
import io.weft.protocol.session.NodeEvent;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What the engine does for tasks and gangs that run again. */
class RerunsTest {
  private static final Launch WORK = Launch.of("true");
  private static final Placement TOGETHER = Placement.ANYWHERE.withGang(true);

  private final EngineHarness cluster = new EngineHarness();
  private AppId app;

  @BeforeEach
  void submitAGangOfTwo() {
    cluster.join(node("a", 2));
    AppSpec spec =
        AppSpec.ofTasks("job", List.of(TaskSpec.of("g", 2, gib(1), WORK).withPlacement(TOGETHER)));
    app = cluster.submit(new SubmitRequest(OWNER, spec, MasterSpec.BATCH, null));
  }

  @Test
  void aPausedAskHoldsNoRoomAndIsGrantedOnTimeThoughTheEngineRestarts() {
    ask(attempt(1));
    Container last = end("x", 1, 1);
    ask(attempt(2).withPauseAfter(last, Duration.ofSeconds(3)));

    cluster.elapse(1, "a");
    assertThat(cluster.reports().why(cluster.state().app(app), cluster.nowMillis()))
        .containsExactly(new Reason("retry-delay", "g pauses for 2s more before attempt 2"));
    assertThat(cluster.report(app).message()).isEqualTo("pausing before a retry");
    AppId other = cluster.submit("other");
    cluster.ask(other, "t", 1, gib(2));
    cluster.exit(cluster.liveTasks(other).get(0).id(), 0);

    cluster.restart();
    cluster.join(node("a", 2));
    cluster.elapse(1, "a");
    assertThat(cluster.liveTasks(app)).isEmpty();
    cluster.elapse(1, "a");
    assertThat(cluster.liveTasks(app)).hasSize(2);
  }

  @Test
  void aPausedAskCanBeCancelled() {
    ask(attempt(1));
    Ask retry = attempt(2).withPauseAfter(end("x", 1, 1), Duration.ofSeconds(1));
    ask(retry);

    cluster.call(cluster.master(app), new MasterCall.CancelAsk(retry.key()));
    cluster.elapse(2, "a");

    assertThat(cluster.liveTasks(app)).isEmpty();
    assertThat(cluster.report(app).tasks().waiting()).isZero();
  }

  @Test
  void onlyTheLastAttemptOfAGangCounts() {
    ask(attempt(1));
    end("first", 0, 1);
    ask(attempt(2));
    end("second", 1, 0);
    assertThat(new Outputs(cluster.state()).succeeded(cluster.state().app(app))).isEmpty();

    ask(attempt(3));
    end("third", 0, 0);

    assertThat(cluster.reports().outputs(cluster.state().app(app)))
        .map(SavedFiles::sha256)
        .containsExactly("third", "third");
    assertThat(cluster.report(app).tasks().succeeded()).isEqualTo(2);
    cluster.restart();
    assertThat(cluster.report(app).tasks().succeeded()).isEqualTo(2);
  }

  private static Ask attempt(int number) {
    return Ask.of("g" + number, 2, gib(1), WORK)
        .withFirstTask(new Task("g", 0, 2, number))
        .withPlacement(TOGETHER);
  }

  private void ask(Ask ask) {
    cluster.call(cluster.master(app), new MasterCall.AddAsk(ask));
  }

  /** Ends the members with these codes, and returns the last. */
  private Container end(String upload, int... codes) {
    List<Container> members = cluster.liveTasks(app);
    for (int n = 0; n < codes.length; n++) {
      Exit exit = new Exit(ExitCause.EXITED, codes[n], "exited", Usage.NONE, upload, false);
      cluster.send("a", new NodeEvent.Ended(members.get(n).id(), exit));
    }
    return cluster.state().app(app).containers().get(members.get(codes.length - 1).id());
  }
}
