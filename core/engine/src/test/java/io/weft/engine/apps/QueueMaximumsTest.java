package io.weft.engine.apps;

import static io.weft.engine.EngineHarness.OWNER;
import static io.weft.engine.EngineHarness.gib;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.CustomMaster;
import io.weft.api.FileRef;
import io.weft.api.Launch;
import io.weft.api.Placement;
import io.weft.api.ServiceSpec;
import io.weft.api.Serving;
import io.weft.api.TaskSpec;
import io.weft.engine.ClusterDriver;
import io.weft.engine.state.MasterSpec;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a queue's maximum would keep waiting for ever is refused. */
class QueueMaximumsTest {
  private static final String QUEUES =
      "queues: {small: {maximum: 2GiB}, quarter: {maximum: 25%}, large: {}}";
  private static final String TOO_MUCH = "above the maximum of the queue root.small, 2 GiB";

  private ClusterDriver driver = new ClusterDriver(QUEUES).nodes(2, 8);

  @ParameterizedTest
  @ValueSource(strings = {"fair", "capacity"})
  void aTaskAGangAndAServiceAreRefusedAtTheirSubmit(String scheduler) {
    driver = new ClusterDriver("{scheduler: " + scheduler + ", " + QUEUES + "}").nodes(2, 8);
    Launch server = Launch.of("serve").withServing(Serving.DEFAULT);
    AppSpec service = AppSpec.ofServices("web", List.of(ServiceSpec.of("api", 1, gib(3), server)));

    assertThatThrownBy(() -> submit(job(1, 3, false), "small"))
        .hasMessageContainingAll("task 't' needs 3 GiB", TOO_MUCH);
    assertThatThrownBy(() -> submit(job(3, 1, true), "small"))
        .hasMessageContainingAll("as a gang of 3", TOO_MUCH);
    assertThatThrownBy(() -> submit(service, "small"))
        .hasMessageContainingAll("service 'api'", TOO_MUCH);
    assertThatCode(() -> submit(job(30, 2, false), "small")).doesNotThrowAnyException();
  }

  @Test
  void aPartOfTheClusterCountsTheNodesThatAreDrainedOrYetToJoin() {
    driver.cluster.drain(ClusterDriver.ADMIN, "n2", 1);
    submit(job(1, 4, false), "quarter");
    assertThatThrownBy(() -> submit(job(1, 5, false), "quarter"))
        .hasMessageContaining("root.quarter, 4 GiB");

    driver = new ClusterDriver(QUEUES);
    submit(job(1, 5, false), "quarter");
    assertThatThrownBy(() -> submit(job(1, 3, false), "small")).hasMessageContaining(TOO_MUCH);
  }

  @Test
  void aQueueThatTheAppWouldCreateHasItsMaximumToo() {
    driver =
        new ClusterDriver(
                "<allocations><queueMaxResourcesDefault>2048 mb, 4 vcores</queueMaxResourcesDefault></allocations>")
            .nodes(1, 8);

    assertThatThrownBy(() -> submit(job(1, 3, false), "small"))
        .hasMessageContaining("root.small, 2 GiB");
  }

  @Test
  void aMoveIsRefusedForAGroupThatHasYetToAsk() {
    AppId app = submit(job(1, 3, false), "large");

    assertThatThrownBy(() -> driver.cluster.step(it -> it.move(OWNER, app, "small", 0)))
        .hasMessageContaining(TOO_MUCH);
    assertThat(driver.cluster.report(app).queue()).isEqualTo("root.large");
  }

  @Test
  void aMastersAskMustFitBesideTheMaster() {
    Launch launch =
        Launch.ofVerticle("Master", List.of(new FileRef("a.jar", "0".repeat(64), false)), "{}");
    AppId app = submit(AppSpec.ofMaster("own", new CustomMaster(launch, gib(1), false)), "small");
    driver.cluster.takeEffects();

    driver.ask(app, 1, 2, Placement.ANYWHERE);
    assertThat(driver.cluster.takeEffects().toString())
        .contains("task 't' with its master needs 3 GiB", TOO_MUCH);
    driver.ask(app, 1, 1, Placement.ANYWHERE);
    assertThat(driver.held(app)).isOne();
  }

  @Test
  void aJobThatWasAdmittedWaitsWhileTheMaximumIsLowered() {
    AppId app = submit(job(1, 3, false), "large");
    driver.cluster.step(
        it ->
            it.applyQueues(
                ClusterDriver.ADMIN, ClusterDriver.parse("queues: {large: {maximum: 1GiB}}"), 0));

    driver.ask(app, 1, 3, Placement.ANYWHERE);

    assertThat(driver.why(app)).startsWith("queue-maximum");
  }

  private static AppSpec job(int count, long gibibytes, boolean gang) {
    return AppSpec.ofTasks(
        "job",
        List.of(
            TaskSpec.of("t", count, gib(gibibytes), Launch.of("true"))
                .withPlacement(Placement.ANYWHERE.withGang(gang))));
  }

  private AppId submit(AppSpec spec, String queue) {
    return driver.cluster.submit(
        new SubmitRequest(OWNER, spec.withQueue(queue), MasterSpec.of(spec), null));
  }
}
