package io.weft.engine.apps;

import static io.weft.engine.EngineHarness.OWNER;
import static io.weft.engine.EngineHarness.gib;
import static io.weft.engine.EngineHarness.node;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Ask;
import io.weft.api.ContainerId;
import io.weft.api.Image;
import io.weft.api.Launch;
import io.weft.api.ServiceSpec;
import io.weft.api.Serving;
import io.weft.api.Task;
import io.weft.api.TaskSpec;
import io.weft.engine.EngineHarness;
import io.weft.engine.state.MasterSpec;
import io.weft.protocol.Pin;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.report.ImageReport;
import io.weft.protocol.report.SubmitReport;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A service whose first version found the digest "old" behind its tag. Nodes now find "new". */
class ImagePinsTest {
  private static final Image IMAGE = Image.of("example.com/api:latest");
  private static final String TAG = Pin.sourceOf(IMAGE.reference());

  private final EngineHarness cluster = new EngineHarness();
  private AppId app;

  @BeforeEach
  void runFirstVersion() {
    cluster.join(node("a", 64));
    app = deploy("v1").id();
    assertThat(nextInstanceRuns("old")).isEqualTo("old");
    accept();
  }

  @Test
  void theDigestOutlastsScalingANewMasterAndATakeover() {
    cluster.step(engine -> engine.scale(OWNER, app, null, 3, 0));
    assertThat(nextInstanceRuns("new")).isEqualTo("old");

    cluster.exit(cluster.master(app), 1);
    assertThat(nextInstanceRuns("new")).isEqualTo("old");

    cluster.restart();
    cluster.join(node("a", 64));
    assertThat(nextInstanceRuns("new")).isEqualTo("old");
  }

  @Test
  void anyNumberOfRestartsKeepTheDigestAndSaySo() {
    for (int round = 0; round < 5; round++) {
      assertThat(restart(false).notes())
          .singleElement()
          .asString()
          .contains("sha256:old", "--pull");
      assertThat(nextInstanceRuns("new")).isEqualTo("old");
      accept();
    }

    assertThat(cluster.state().app(app).revisions().restarts()).hasSize(2);
    assertThat(cluster.report(app).images())
        .containsExactly(new ImageReport("api", 6, IMAGE.name(), "sha256:old"));
  }

  @Test
  void aRestartStillReadsUrlsAgain() {
    pin(cluster.addInstance(app, 0), "url", "old");
    restart(false);

    assertThat(pin(cluster.addInstance(app, 0), "url", "new")).isEqualTo("new");
  }

  @Test
  void aRestartThatPullsRunsTheNewDigestUntilItIsRolledBack() {
    restart(false);
    accept();

    assertThat(restart(true).changes())
        .containsExactly("services.api: restarted, with its tag resolved anew");
    assertThat(nextInstanceRuns("new")).isEqualTo("new");
    accept();

    assertThat(rollBack().changes())
        .containsExactly("services.api: restarted, with the image of version 1");
    assertThat(nextInstanceRuns("new")).isEqualTo("old");
  }

  @Test
  void aRestartThatPullsWaitsForAPromotionIfTheServiceHasCanaries() {
    ServiceSpec careful = service("api", "v1").withCanary(1);
    cluster.deploy(OWNER, AppSpec.ofServices("shop", List.of(careful)), null);

    restart(true);

    assertThat(cluster.state().app(app).revisions().canaries()).isPresent();
  }

  @Test
  void anUpdateResolvesAnewAndBothKindsOfRollbackReturnToTheOldDigest() {
    int failing = deploy("v2").version();
    assertThat(nextInstanceRuns("new")).isEqualTo("new");
    cluster.call(cluster.master(app), new MasterCall.RejectVersion(failing, "it crashed"));
    assertThat(nextInstanceRuns("new")).isEqualTo("old");

    deploy("v2");
    assertThat(nextInstanceRuns("mended")).isEqualTo("mended");
    accept();
    rollBack();
    assertThat(nextInstanceRuns("new")).isEqualTo("old");
  }

  @Test
  void servicesThatAreRestartedTogetherEachKeepTheirOwnDigestOfOneTag() {
    List<ServiceSpec> both = List.of(service("added", "v1"), service("api", "v1"));
    cluster.deploy(OWNER, AppSpec.ofServices("shop", both), null);
    assertThat(nextInstanceRuns("new")).isEqualTo("new");
    accept();

    restart(false);
    accept();

    assertThat(nextInstanceRuns("newest")).isEqualTo("new");
    assertThat(cluster.report(app).images())
        .extracting(ImageReport::digest)
        .containsExactly("sha256:new", "sha256:old");
  }

  @Test
  void theSameSpecChangesNothingAndSaysHowToGetTheNewImage() {
    SubmitReport again = deploy("v1");

    assertThat(again.changed()).isFalse();
    assertThat(again.notes())
        .containsExactly(
            "api keeps example.com/api:latest at sha256:old; if that tag has moved, run 'weft restart app-1 api --pull'");
    assertThat(deploy("v2").notes()).isEmpty();
  }

  @Test
  void aJobKeepsItsDigestForRetriesAndForItsStatusAndARerunResolvesAnew() {
    TaskSpec task = TaskSpec.of("t", 1, gib(1), Launch.ofImage(IMAGE));
    AppId job =
        cluster.submit(
            new SubmitRequest(
                OWNER, AppSpec.ofTasks("job", List.of(task)), MasterSpec.BATCH, null));
    assertThat(attemptRuns(job, 1, "old")).isEqualTo("old");
    assertThat(attemptRuns(job, 2, "new")).isEqualTo("old");
    cluster.kill("job");
    cluster.restart();
    cluster.join(node("a", 64));

    SubmitReport rerun = cluster.step(engine -> engine.rerun(OWNER, job, true, null, 0));

    assertThat(cluster.report(job).images())
        .extracting(ImageReport::digest)
        .containsExactly("sha256:old");
    assertThat(rerun.notes())
        .singleElement()
        .asString()
        .endsWith("resolved anew; app-2 ran sha256:old");
    assertThat(attemptRuns(rerun.id(), 1, "new")).isEqualTo("new");
  }

  @Test
  void aContainerOfAnOvertakenRestartKeepsTheDigest() {
    restart(false);
    ContainerId slow = cluster.addInstance(app, 0);
    restart(false);
    restart(false);

    assertThat(pin(slow, TAG, "new")).isEqualTo("old");
  }

  private String attemptRuns(AppId job, int attempt, String found) {
    Ask ask =
        Ask.of("t" + attempt, 1, gib(1), Launch.ofImage(IMAGE))
            .withFirstTask(new Task("t", 0, 1, attempt));
    cluster.call(cluster.master(job), new MasterCall.AddAsk(ask));
    ContainerId container = cluster.liveTasks(job).get(0).id();
    String digest = pin(container, TAG, found);
    cluster.exit(container, 1);
    return digest;
  }

  /** The instance ends at once, so that only the revisions keep a pin alive. */
  private String nextInstanceRuns(String found) {
    ContainerId instance = cluster.addInstance(app, 0);
    String digest = pin(instance, TAG, found);
    cluster.exit(instance, 0);
    return digest;
  }

  private String pin(ContainerId container, String source, String found) {
    return cluster
        .step(engine -> engine.pin(container, source, new Pin(found, false)))
        .orElseThrow()
        .sha256();
  }

  private void accept() {
    int revision = cluster.state().app(app).revisions().current().number();
    cluster.call(cluster.master(app), new MasterCall.AcceptRevision(revision));
    assertThat(cluster.state().app(app).revisions().reachedRevision()).isEqualTo(revision);
  }

  private SubmitReport restart(boolean pull) {
    return cluster.step(
        engine ->
            engine.withVersions(
                app, (changes, found) -> changes.restart(OWNER, found, null, pull, null, 0)));
  }

  private SubmitReport rollBack() {
    return cluster.step(
        engine ->
            engine.withVersions(app, (changes, found) -> changes.rollBack(OWNER, found, null, 0)));
  }

  private SubmitReport deploy(String argument) {
    return cluster.deploy(
        OWNER, AppSpec.ofServices("shop", List.of(service("api", argument))), null);
  }

  private static ServiceSpec service(String name, String argument) {
    return ServiceSpec.of(
        name, 1, gib(1), Launch.ofImage(IMAGE, argument).withServing(Serving.DEFAULT));
  }
}
