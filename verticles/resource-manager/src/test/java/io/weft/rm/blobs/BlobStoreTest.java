package io.weft.rm.blobs;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.Vertx;
import io.weft.cluster.host.Disk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BlobStoreTest {
  private static final String USED = "a".repeat(64);
  private static final String PINNED = "b".repeat(64);
  private static final String KEPT = "c".repeat(64);
  private static final String UNUSED = "d".repeat(64);

  private final Vertx vertx = Vertx.vertx();
  @TempDir Path folder;
  private BlobStore store;

  @BeforeEach
  void fill() throws IOException {
    store = new BlobStore(vertx, folder);
    for (String sha256 : List.of(USED, PINNED, KEPT, UNUSED)) {
      Files.writeString(store.path(sha256), "content");
    }
  }

  @AfterEach
  void close() {
    vertx.close().await();
  }

  @Test
  void theDraftsOfAKilledProcessGoAtTheStart() throws IOException {
    Path draft = Files.createFile(store.newDraft());

    store.open().await();

    assertThat(Disk.list(folder)).hasSize(4).doesNotContain(draft);
  }

  @Test
  void aSweepTakesOnlyWhatNothingKeeps() throws IOException {
    Path growing = Files.createFile(store.newDraft());
    Files.setLastModifiedTime(
        Files.createFile(store.newDraft()),
        FileTime.from(Instant.now().minus(Duration.ofHours(2))));
    store.keepFor(Duration.ofHours(1), List.of(KEPT)).await();

    BlobStore.Sweep sweep =
        store.whilePinned(List.of(PINNED), () -> store.sweep(Set.of(USED))).await();

    assertThat(Disk.list(folder))
        .containsExactlyInAnyOrder(store.path(USED), store.path(PINNED), store.path(KEPT), growing);
    assertThat(sweep.lingeringBytes()).isEqualTo("content".length());

    store.remove(List.of(USED, PINNED), Set.of(USED)).await();

    assertThat(Disk.list(folder))
        .containsExactlyInAnyOrder(store.path(USED), store.path(KEPT), growing);
  }

  @Test
  void nothingGoesDuringABackup() throws IOException {
    store.whileAllArePinned(() -> store.sweep(Set.of())).await();

    assertThat(Disk.list(folder)).hasSize(4);
  }
}
