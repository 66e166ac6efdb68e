package io.weft.it.images;

import io.weft.it.support.Registry;
import io.weft.it.support.Weft;
import java.io.IOException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestInstance;

/** Images that other tools have built, from a real registry. The topics share one cluster. */
@Tag("slow")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ImagesIT {
  private final Weft weft = new Weft();
  private ImageCluster cluster;

  @BeforeAll
  void start() throws IOException {
    Registry.checkNeeds();
    cluster = new ImageCluster(weft);
  }

  @BeforeEach
  void signIn() {
    cluster.signIn("ann");
    cluster.storePassword(cluster.registry.password());
  }

  @AfterEach
  void emptyTheNodes() {
    cluster.admin().killAll();
  }

  @AfterAll
  void stop() throws IOException {
    weft.close();
  }

  @Nested
  class Containers extends ImageContainers {
    Containers() {
      super(cluster);
    }
  }

  @Nested
  class Pulls extends ImagePulls {
    Pulls() {
      super(cluster);
    }
  }

  @Nested
  class Java extends JavaImages {
    Java() {
      super(cluster);
    }
  }
}
