package io.weft.masters.service;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.ExitCause;
import io.weft.api.Image;
import io.weft.api.Launch;
import io.weft.api.Revision;
import io.weft.api.ServiceSpec;
import io.weft.api.Serving;
import io.weft.api.TaskSpec;
import io.weft.api.Upstream;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The plan while an instance of {@code db} waits for its image. */
class PullingPlanTest {
  private static final long HOUR_MILLIS = 3_600_000;
  private static final Launch LAUNCH = Launch.ofImage(Image.of("example.com/db:2"));
  private static final ServiceSpec DB =
      ServiceSpec.of("db", 1, TaskSpec.DEFAULT_SIZE, LAUNCH.withServing(Serving.DEFAULT))
          .withRetries(1);

  private final ServicePlan plan = new ServicePlan(1);
  private long granted;

  @Test
  void theWaitForAServiceThatIsUsedBeginsWhenItsPullIsOver() {
    Serving uses = Serving.DEFAULT.withUses(List.of(Upstream.parse("db")));
    Ask ask =
        want(
            1,
            DB,
            ServiceSpec.of("web", 1, TaskSpec.DEFAULT_SIZE, Launch.of("web").withServing(uses)));
    granted++;
    plan.changed(container(ask, false, null), 0);
    assertThat(plan.reconcile(HOUR_MILLIS)).isEmpty();

    plan.changed(container(ask, true, null), 2 * HOUR_MILLIS);

    assertThat(plan.reconcile(2 * HOUR_MILLIS)).isEmpty();
    assertThat(plan.reconcile(3 * HOUR_MILLIS)).singleElement().isInstanceOf(Step.Reject.class);
  }

  @Test
  void aRefusedImageFailsTheVersionWhateverItsRetries() {
    assertThat(fail(want(0, DB), Exit.CODE_IMAGE_REFUSED)).isInstanceOf(Step.Reject.class);
  }

  @Test
  void longPullsThatFailUseTheRetriesUp() {
    Step.Start retry = (Step.Start) fail(want(0, DB), Exit.CODE_CANNOT_RUN);

    assertThat(fail(retry.ask(), Exit.CODE_CANNOT_RUN)).isInstanceOf(Step.Reject.class);
  }

  @Test
  void aPullAfterAFailedOneHoldsTheWaitUpToo() {
    Serving uses = Serving.DEFAULT.withUses(List.of(Upstream.parse("db")));
    Ask first =
        want(
            1,
            DB,
            ServiceSpec.of("web", 1, TaskSpec.DEFAULT_SIZE, Launch.of("web").withServing(uses)));
    Exit outage = Exit.of(ExitCause.LAUNCH_FAILED, Exit.CODE_CANNOT_RUN, "could not start");
    granted++;
    plan.ended(container(first, false, outage), 0);
    Step.Start retry = (Step.Start) plan.reconcile(0).get(0);
    granted++;
    plan.changed(container(retry.ask(), false, null), 0);

    assertThat(plan.reconcile(HOUR_MILLIS)).isEmpty();
  }

  private Ask want(int acceptedVersion, ServiceSpec... services) {
    AppSpec spec = AppSpec.ofServices("shop", List.of(services));
    plan.want(new Revision(2, 2, Map.of("db", 2, "web", 2), spec), acceptedVersion);
    return ((Step.Start) plan.reconcile(0).get(0)).ask();
  }

  private Step fail(Ask ask, int code) {
    long nowMillis = ++granted * HOUR_MILLIS;
    plan.ended(
        container(ask, false, Exit.of(ExitCause.LAUNCH_FAILED, code, "could not start")),
        nowMillis);
    return plan.reconcile(nowMillis).get(0);
  }

  private Container container(Ask ask, boolean ready, Exit exit) {
    return new Container(
        new ContainerId(1, granted),
        new AppId(1),
        "a",
        ask.resources(),
        ask.key(),
        ask.firstTask(),
        null,
        null,
        ready,
        null,
        0,
        exit == null ? null : HOUR_MILLIS,
        exit);
  }
}
