package io.weft.nm.images;

import static io.weft.nm.images.PullFailure.Kind.REFUSED;
import static io.weft.nm.images.PullFailure.Kind.TRANSIENT;
import static io.weft.nm.images.PullFailure.Kind.UNSUITABLE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.weft.api.Image;
import io.weft.api.Sizes;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a pull makes of a registry that refuses, fails or lies. */
class RegistryFaultsTest extends PullFixture {
  private static final String MANIFESTS = "GET /v2/app/manifests";

  private final Layer layer = new Layer().file("a", "b");

  @ParameterizedTest
  @ValueSource(strings = {"", "/config/digest", "/layers/0/digest"})
  void contentThatDoesNotMatchItsDigestIsRefused(String part) throws IOException {
    String digest = registry.push(layer);
    String forged =
        part.isEmpty()
            ? digest
            : Manifest.parse(registry.contents.get(digest)).json().at(part).asText();
    byte[] content = registry.contents.get(forged);
    // The change leaves the content valid: it hits a gzip's time, or a name in the JSON.
    content[4] ^= 0x20;

    assertFails(() -> pull(digest), REFUSED, "its content does not match its digest");
  }

  @Test
  void aMissingImageIsNotTriedAgain() {
    assertFails(
        () -> puller.resolve(request(registry.image(":denied"))),
        REFUSED,
        "the registry has no such image");
    assertThat(registry.count(MANIFESTS)).isOne();
  }

  @ParameterizedTest
  @ValueSource(strings = {"BASIC", "TOKEN"})
  void aWrongPasswordIsRefused(MockRegistry.Login login) throws IOException {
    String digest = registry.push(layer);
    registry.login = login;
    Image image = registry.image("");

    assertThat(puller.resolve(request(image.withLogin("ann", MockRegistry.PASSWORD))))
        .isEqualTo(digest);
    assertFails(
        () -> puller.resolve(request(image.withLogin("ann", "wrong"))),
        REFUSED,
        "the registry refuses access");
  }

  @Test
  void aRedirectToAnotherHostCarriesNoLogin(Vertx vertx) throws IOException {
    String digest = registry.push(layer);
    registry.login = MockRegistry.Login.BASIC;
    try (MockRegistry storage = new MockRegistry(vertx, "127.0.0.2")) {
      storage.push(layer);
      registry.on(
          MockRegistry.lineFor(layer),
          call ->
              call.response()
                  .setStatusCode(307)
                  .putHeader("Location", "http://" + storage.host() + call.path())
                  .end());
      pull(registry.image("").withLogin("ann", MockRegistry.PASSWORD), digest, newDraft());

      assertThat(storage.calls).isNotEmpty().allMatch(call -> call.authorization() == null);
    }
  }

  @Test
  void aRateLimitAndAnOutageAreTriedAFewTimes() {
    Image image = registry.image("");
    registry.on(MANIFESTS, call -> MockRegistry.refuse(call, 429, "TOOMANYREQUESTS", "slow down"));
    assertFails(
        () -> puller.resolve(request(image)), TRANSIENT, "the registry's rate limit is reached");

    registry.close();
    assertFails(() -> puller.resolve(request(image)), TRANSIENT, "the registry cannot be reached");
    assertThat(progress)
        .hasSize(6)
        .allMatch(each -> each.note().startsWith("trying again, since the registry"));
  }

  @Test
  void aTransferThatBreaksOrStallsIsTriedAgain() throws IOException {
    puller = new ImagePuller(Sizes.MIB, Duration.ofSeconds(1), Duration.ZERO);
    String digest = registry.push(layer);
    String line = MockRegistry.lineFor(layer);
    registry.on(
        line,
        call -> {
          call.response()
              .putHeader("Content-Length", Integer.toString(layer.gzip().length))
              .write(Buffer.buffer(layer.gzip()).slice(0, 20));
          if (registry.count(line) == 1) {
            call.connection().close();
          } else {
            registry.mend();
          }
        });

    assertThat(pull(digest).root().resolve("a")).hasContent("b");
    assertThat(progress)
        .extracting(ImagePuller.Progress::note)
        .anyMatch(note -> note != null && note.contains("the transfer broke off"))
        .anyMatch(note -> note != null && note.contains("the transfer has stalled"))
        .endsWith("unpacking");
  }

  @Test
  void aDroppedRequestForAManifestIsTriedAgain() throws IOException {
    String digest = registry.push(layer);
    registry.on(
        MANIFESTS,
        call -> {
          if (progress.isEmpty()) {
            call.connection().close();
          } else {
            registry.serve(call);
          }
        });

    assertThat(puller.resolve(request(registry.image("")))).isEqualTo(digest);
    assertThat(progress.get(0).note()).contains("the transfer broke off");
  }

  @Test
  void aLongWaitForARateLimitIsNoStall() throws IOException {
    puller = new ImagePuller(Sizes.MIB, Duration.ofSeconds(2), Duration.ZERO);
    String digest = registry.push(layer);
    registry.on(
        MockRegistry.lineFor(layer),
        call -> {
          registry.mend();
          call.response().setStatusCode(429).putHeader("Retry-After", "3600").end();
        });
    pull(digest);

    assertThat(progress)
        .extracting(ImagePuller.Progress::note)
        .anyMatch(note -> note != null && note.contains("rate limit is reached"));
  }

  @Test
  void aRetryDropsPartialLayersAndFetchesOnlyTheManifestOfItsCopy() throws IOException {
    puller = new ImagePuller(Sizes.MIB, Duration.ofSeconds(2), Duration.ZERO);
    String digest = registry.push(layer);
    String line = MockRegistry.lineFor(layer);
    ImageFolder draft = newDraft();
    List<String> leftOver = new CopyOnWriteArrayList<>();
    registry.on(
        line,
        call -> {
          if (registry.count(line) == 1) {
            call.response().setChunked(true).write(Buffer.buffer(layer.gzip()));
          } else {
            leftOver.addAll(List.of(draft.scratch().resolve("layout").toFile().list()));
            registry.serve(call);
          }
        });
    pull(registry.image(""), digest, draft);

    assertThat(leftOver).isNotEmpty().noneMatch(name -> name.startsWith("oci-put-blob"));
    assertThat(registry.count(MANIFESTS)).isEqualTo(1 + registry.count(line));
  }

  @Test
  void onlyAStepThatCannotStallEndsAfterAnHour() throws IOException {
    AtomicLong nanos = new AtomicLong();
    Watchdog unpacking = new Watchdog(() -> {}, nanos::get);
    Watchdog download =
        new Watchdog(() -> {}, nanos::get)
            .stallingAfter(Duration.ofMinutes(1))
            .measuring(folder, bytes -> {});
    nanos.set(Duration.ofHours(2).toNanos());
    for (int file = 0; file < 10; file++) {
      Files.createFile(folder.resolve("layer" + file));
    }

    download.run();
    assertFails(unpacking::run, UNSUITABLE, "it takes longer than 1h");
    nanos.addAndGet(Duration.ofMinutes(2).toNanos());
    assertFails(download::run, TRANSIENT, "the transfer has stalled");
  }

  @Test
  void thePasswordIsInNoCommandLineAndAStopEndsEveryProcess() throws IOException {
    String digest = registry.push(layer);
    registry.login = MockRegistry.Login.TOKEN;
    Map<ProcessHandle, String> tools = new ConcurrentHashMap<>();
    registry.on(
        MockRegistry.lineFor(layer),
        call -> {
          ProcessHandle.current()
              .descendants()
              .filter(process -> process.info().commandLine().orElse("").contains(digest))
              .forEach(process -> tools.put(process, process.info().commandLine().orElseThrow()));
          wanted = false;
        });
    Image image = registry.image("").withLogin("ann", MockRegistry.PASSWORD);

    assertThatThrownBy(() -> pull(image, digest, newDraft()))
        .isInstanceOf(CancellationException.class);
    assertThat(tools.values()).isNotEmpty().noneMatch(line -> line.contains("p@ss"));
    assertThat(tools.keySet()).noneMatch(ProcessHandle::isAlive);
  }

  @Test
  void aDownloadBeyondTheLimitIsNotBegun() {
    puller = new ImagePuller(10);

    assertFails(() -> pull(registry.push(layer)), UNSUITABLE, "it takes over 10");
    assertThat(registry.count("GET /v2/app/blobs")).isZero();
  }
}
