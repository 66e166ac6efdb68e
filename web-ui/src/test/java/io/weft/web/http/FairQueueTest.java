package io.weft.web.http;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.junit5.VertxExtension;
import io.weft.cluster.bus.ContextLoop;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(VertxExtension.class)
class FairQueueTest {
  @Test
  void aUsersWorkWaitsOnlyForTheirOwnAndWhatIsWithdrawnNeverRuns(Vertx vertx) {
    ContextLoop loop = new ContextLoop(vertx.getOrCreateContext());
    FairQueue queue = new FairQueue(vertx);
    Promise<Void> slow = Promise.promise();
    List<String> ran = new ArrayList<>();
    List<Runnable> withdrawals = new ArrayList<>();

    loop.call(
            () -> {
              queue.run("ann", withdrawals::add, meter -> slow.future());
              queue.run("ann", withdrawals::add, meter -> note(ran, "withdrawn"));
              Future<?> last = queue.run("ann", withdrawals::add, meter -> note(ran, "ann"));
              queue.run("bob", withdrawals::add, meter -> note(ran, "bob"));
              withdrawals.get(0).run();
              slow.fail("a failure ends its turn too");
              return last;
            })
        .await();

    assertThat(ran).containsExactly("bob", "ann");
  }

  private static Future<Boolean> note(List<String> ran, String name) {
    return Future.succeededFuture(ran.add(name));
  }
}
