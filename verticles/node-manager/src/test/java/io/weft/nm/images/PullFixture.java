package io.weft.nm.images;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.vertx.core.Vertx;
import io.vertx.junit5.VertxExtension;
import io.weft.api.Image;
import io.weft.api.Sizes;
import io.weft.cluster.host.Disk;
import io.weft.cluster.host.FileOwners;
import io.weft.nm.users.Account;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Pulls from a mock registry with the real skopeo and umoci, as another user if it can. */
@ExtendWith(VertxExtension.class)
abstract class PullFixture {
  static final @Nullable Account ACCOUNT =
      FileOwners.isRoot() ? new Account("ann", 54_321, 54_322, List.of(54_322)) : null;

  final List<ImagePuller.Progress> progress = new CopyOnWriteArrayList<>();
  ImagePuller puller = new ImagePuller(Sizes.MIB, Duration.ofMinutes(1), Duration.ZERO);
  @Nullable Account account = ACCOUNT;
  volatile boolean wanted = true;
  MockRegistry registry;
  @TempDir Path folder;

  @BeforeAll
  static void needsTools() {
    MockRegistry.assumeTools();
  }

  @BeforeEach
  void startRegistry(Vertx vertx) {
    registry = new MockRegistry(vertx, "127.0.0.1");
  }

  @AfterEach
  void stopRegistry() throws IOException {
    registry.close();
    Disk.deleteTree(folder);
  }

  ImagePuller.Request request(Image image) {
    return new ImagePuller.Request(image, account, Map.of(), () -> wanted, progress::add);
  }

  ImageFolder newDraft() throws IOException {
    return new ImageFolder(Files.createTempDirectory(folder, "draft"));
  }

  LocalImage pull(String digest) throws IOException {
    return pull(registry.image(""), digest, newDraft());
  }

  LocalImage pull(Image image, String digest, ImageFolder draft) throws IOException {
    puller.pull(request(image), digest, draft);
    return draft.read("key", digest);
  }

  static void assertFails(ThrowingCallable pull, PullFailure.Kind kind, String cause) {
    assertThatThrownBy(pull)
        .hasMessageStartingWith(cause)
        .isInstanceOfSatisfying(
            PullFailure.class, failure -> assertThat(failure.kind()).isEqualTo(kind));
  }
}
