package io.weft.engine.apps;

import static io.weft.engine.EngineHarness.OWNER;
import static io.weft.engine.EngineHarness.node;
import static io.weft.engine.EngineHarness.services;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.AppId;
import io.weft.api.ContainerId;
import io.weft.engine.EngineHarness;
import io.weft.protocol.Pin;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** One service, whose first instance has found "old" behind a URL. */
class SourcePinningTest {
  private final EngineHarness cluster = new EngineHarness();
  private AppId app;
  private ContainerId first;

  @BeforeEach
  void pinFirstVersion() {
    cluster.join(node("a", 8));
    app = deploy("v1");
    first = cluster.addInstance(app, 0);
    assertThat(pin(first, "old")).isEqualTo("old");
  }

  @Test
  void theFirstContentHoldsForItsVersionAlsoAfterATakeover() {
    ContainerId second = cluster.addInstance(app, 1);
    cluster.restart();

    assertThat(pin(second, "new")).isEqualTo("old");
  }

  @Test
  void aNewVersionHasItsOwnAndOneThatCannotRunAgainIsForgotten() {
    deploy("v2");
    assertThat(pin(cluster.addInstance(app, 1), "new")).isEqualTo("new");
    assertThat(pin(first, "new")).isEqualTo("old");

    cluster.exit(first, 0);
    deploy("v3");
    assertThat(cluster.state().app(app).pins().find(1, "url")).isEmpty();
    assertThat(cluster.state().app(app).pins().find(2, "url")).isPresent();
    assertThat(cluster.state().blobs().inUse()).containsExactly("new");
  }

  @Test
  void anEndedAppKeepsNone() {
    cluster.kill("shop");

    assertThat(cluster.state().app(app).pins().find(1, "url")).isEmpty();
    assertThat(cluster.state().blobs().inUse()).isEmpty();
    assertThatThrownBy(() -> pin(first, "new")).hasMessageContaining("has ended");
  }

  private AppId deploy(String program) {
    return cluster.deploy(OWNER, services("shop", program, 2, null), null).id();
  }

  private String pin(ContainerId container, String found) {
    return cluster
        .step(engine -> engine.pin(container, "url", new Pin(found, true)))
        .orElseThrow()
        .sha256();
  }
}
