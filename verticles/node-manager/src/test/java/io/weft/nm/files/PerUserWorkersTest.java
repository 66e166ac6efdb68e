package io.weft.nm.files;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.junit5.VertxExtension;
import io.weft.cluster.bus.ContextLoop;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(VertxExtension.class)
class PerUserWorkersTest {
  @Test
  void oneUsersHangingWorkHoldsUpNobodyElse(Vertx vertx) throws TimeoutException {
    ContextLoop loop = new ContextLoop(vertx.getOrCreateContext());
    PerUserWorkers workers = new PerUserWorkers(vertx, "test", 2);
    CompletableFuture<Void> silence = new CompletableFuture<>();
    List<Future<Void>> hanging =
        Stream.generate(() -> loop.call(() -> workers.run("ann", silence::join)))
            .limit(100)
            .toList();

    loop.call(() -> workers.run("bob", () -> {})).await(30, TimeUnit.SECONDS);

    assertThat(hanging).noneMatch(Future::isComplete);
    silence.complete(null);
    Future.all(hanging).await(30, TimeUnit.SECONDS);
  }
}
