package io.weft.sdk;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.FileRef;
import io.weft.api.Image;
import io.weft.api.Launch;
import java.util.List;
import org.junit.jupiter.api.Test;

class ChildLaunchesTest {
  private static final Image IMAGE = Image.of("example.com/jre").withStoredLogin("ci", "registry");
  private static final Launch MASTER =
      Launch.ofVerticle("Master", List.of(new FileRef("m.jar", "0".repeat(64), false)), "{}")
          .withImage(IMAGE);

  @Test
  void aWorkerRunsInItsMastersImage() {
    assertThat(ChildLaunches.ofVerticle(MASTER, "Worker", "{}").image()).isEqualTo(IMAGE);
  }

  @Test
  void aCommandRunsAsWrittenBesideItsFiles() {
    assertThat(ChildLaunches.ofCommand(MASTER, List.of("./fit")).image())
        .isEqualTo(IMAGE.withEntrypoint(List.of()).withWorkdir("."));
    assertThat(ChildLaunches.ofCommand(MASTER.withImage(null), List.of("./fit")).image()).isNull();
  }
}
