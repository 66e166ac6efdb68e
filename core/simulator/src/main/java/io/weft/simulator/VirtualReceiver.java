package io.weft.simulator;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.weft.protocol.alerts.Post;
import io.weft.protocol.alerts.PostResult;
import java.util.List;

/** The server behind every webhook. Until it is healed, it fails, hangs and recovers by turns. */
final class VirtualReceiver {
  private enum Mood {
    WELL,
    DOWN,
    FAILING,
    HANGING
  }

  private final Timeline time;
  private final AlertPromises promises;
  private Mood mood = Mood.WELL;
  private boolean healed;

  VirtualReceiver(Timeline time, AlertPromises promises) {
    this.time = time;
    this.promises = promises;
  }

  void misbehave() {
    if (!healed) {
      mood = time.chance(0.5) ? Mood.WELL : time.oneOf(List.of(Mood.values()));
      time.after(time.random().nextInt(6000), this::misbehave);
    }
  }

  void heal() {
    healed = true;
    mood = Mood.WELL;
  }

  /** If the host's daemon ends first, the result never comes. */
  Future<PostResult> post(Host from, Post post) {
    if (mood != Mood.DOWN) {
      promises.received(from, post, mood == Mood.WELL);
    }
    PostResult result =
        mood == Mood.WELL || from.world.flaws().contains(Flaw.NO_ANSWER_CHECK)
            ? PostResult.DELIVERED
            : PostResult.temporary("its receiver is " + mood);
    Promise<PostResult> answer = Promise.promise();
    from.loop()
        .after(
            mood == Mood.HANGING ? Post.TIMEOUT.toMillis() : time.random().nextInt(300),
            () -> answer.complete(result));
    return answer.future();
  }
}
