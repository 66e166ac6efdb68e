package io.weft.rm;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.Vertx;
import io.weft.cluster.Disk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BlobStoreTest {
  @Test
  void onlyAnUploadThatIsUnusedAndHasLainIdleIsCollected(@TempDir Path folder) throws IOException {
    Vertx vertx = Vertx.vertx();
    try {
      BlobStore store = new BlobStore(vertx, folder);
      List<String> names = Stream.of("a", "b", "c").map(digit -> digit.repeat(64)).toList();
      for (Path file :
          List.of(
              store.path(names.get(0)),
              store.path(names.get(1)),
              store.path(names.get(2)),
              store.newDraft())) {
        Files.setLastModifiedTime(
            Files.createFile(file), FileTime.from(Instant.now().minus(Duration.ofHours(2))));
      }
      store.retain(names.get(1)).await();

      store.collect(Set.of(names.get(0))).await();

      assertThat(Disk.list(folder))
          .containsExactly(store.path(names.get(0)), store.path(names.get(1)));
      assertThat(store.lacking(Set.copyOf(names)).await()).containsExactly(names.get(2));
    } finally {
      vertx.close().await();
    }
  }
}
