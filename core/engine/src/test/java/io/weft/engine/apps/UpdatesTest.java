package io.weft.engine.apps;

import static io.weft.engine.EngineHarness.OWNER;
import static io.weft.engine.EngineHarness.node;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.ServiceSpec;
import io.weft.engine.EngineHarness;
import io.weft.protocol.Codec;
import io.weft.protocol.document.Documents;
import io.weft.protocol.document.SpecFormat;
import io.weft.protocol.master.MasterCall;
import io.weft.protocol.report.SubmitReport;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What a spec that is submitted again keeps, and which app it may update. */
class UpdatesTest {
  private final EngineHarness cluster = new EngineHarness();
  private AppId app;

  @BeforeEach
  void runFirstVersion() {
    cluster.join(node("a", 8));
    app = submit("/shop/service.yaml", "web: {command: [v1]}").id();
    accept();
  }

  @Test
  void aCountStaysThroughAnUpdateARevertAndARollbackUnlessItIsNamed() {
    scale(4);
    assertThat(update("v2", "").changes()).containsExactly("services.web.command: [v1] -> [v2]");
    assertThat(wanted()).isEqualTo("4 of [v2]");
    reject();
    assertThat(wanted()).isEqualTo("4 of [v1]");

    update("v3", "instances: 2");
    accept();
    assertThat(
            cluster
                .step(
                    engine ->
                        engine.withVersions(
                            cluster.idOf("app"),
                            (changes, found) -> changes.rollBack(OWNER, found, null, 0)))
                .changes())
        .containsExactly("services.web.command: [v3] -> [v1]");
    assertThat(wanted()).isEqualTo("2 of [v1]");

    update("v4", "singleton: true");
    assertThat(wanted()).isEqualTo("1 of [v4]");
  }

  @Test
  void aCountFromASpecOutlastsTheRevertOfALaterVersion() {
    update("v1", "instances: 5");
    update("v2", "");

    reject();

    assertThat(wanted()).isEqualTo("5 of [v1]");
  }

  @Test
  void aFirstSubmitWithoutACountCanBeRepeated() {
    AppSpec spec = read("{name: other, services: {web: {command: [v1]}}}");

    assertThat(cluster.deploy(OWNER, spec, "key")).isEqualTo(cluster.deploy(OWNER, spec, "key"));
  }

  @Test
  void aVersionWithoutInstancesStaysOnTrialUntilItHasSome() {
    SubmitReport untried = update("v2", "instances: 0");
    accept();
    assertThat(cluster.report(app).rollout().reachedRevision()).isEqualTo(untried.revision());

    scale(3);
    reject();

    assertThat(wanted()).isEqualTo("3 of [v1]");
  }

  @Test
  void aDefaultNameDoesNotReplaceOtherWork() {
    assertThatThrownBy(() -> submit("/blog/service.yaml", "web: {command: [v1, blog]}"))
        .hasMessageContainingAll("app-1 from /shop/service.yaml", "choose another name");
    assertThatThrownBy(() -> submit("/shop/service.yaml", "blog: {command: [v1]}"))
        .hasMessageContaining("only a default name");
    assertThatThrownBy(() -> submit(AppSpec.UNKNOWN_PLACE, "web: {command: [v2]}"))
        .hasMessageContaining("only a default name");

    assertThat(submit("/copy/service.yaml", "web: {command: [v1]}").changed()).isFalse();
    assertThatThrownBy(() -> submit("/copy/service.yaml", "web: {command: [v2]}"))
        .hasMessageContaining("only a default name");
    assertThat(wanted()).isEqualTo("1 of [v1]");
  }

  @Test
  void aChosenNameReplacesAnythingAndIsUpdatedOnlyByTheSamePrograms() {
    cluster.deploy(OWNER, read("{name: app, services: {blog: {command: [blog, 1]}}}"), null);
    assertThat(wanted()).isEqualTo("1 of [blog, 1]");

    assertThatThrownBy(() -> update("v2", "")).hasMessageContaining("only a default name");
    assertThat(submit("/blog/service.yaml", "blog: {command: [blog, 2]}").id()).isEqualTo(app);
  }

  private SubmitReport update(String program, String settings) {
    return submit("/shop/service.yaml", "web: {command: [" + program + "], " + settings + "}");
  }

  /** The spec travels as it does from a client. */
  private SubmitReport submit(String file, String services) {
    AppSpec spec = read("{services: {" + services + "}}").withNamedAfter(file);
    return cluster.deploy(
        OWNER, read(new String(Codec.encode(SpecFormat.write(spec)), UTF_8)), null);
  }

  private static AppSpec read(String spec) {
    return SpecFormat.readUploaded(Documents.parse("spec.yaml", spec.getBytes(UTF_8)));
  }

  private void scale(int instances) {
    cluster.step(engine -> engine.scale(OWNER, cluster.idOf("app"), null, instances, 0));
  }

  private void accept() {
    cluster.call(
        cluster.master(app),
        new MasterCall.AcceptRevision(cluster.report(app).rollout().revision()));
  }

  private void reject() {
    cluster.call(
        cluster.master(app),
        new MasterCall.RejectVersion(cluster.report(app).rollout().version(), "it threw"));
  }

  private String wanted() {
    ServiceSpec service = cluster.state().app(app).spec().services().get(0);
    return service.instances() + " of " + service.launch().command();
  }
}
