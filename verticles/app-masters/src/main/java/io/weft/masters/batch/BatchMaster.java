package io.weft.masters.batch;

import static java.util.Objects.requireNonNull;

import io.vertx.core.buffer.Buffer;
import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.Exit;
import io.weft.api.Outcome;
import io.weft.sdk.Attempt;
import io.weft.sdk.MasterVerticle;
import java.util.List;

/** Runs a spec's tasks. The rules are in {@link BatchPlan}. */
final class BatchMaster extends MasterVerticle {
  /** Only bounds the exits that the next master replays: correctness needs no checkpoint at all. */
  private static final int EXITS_PER_CHECKPOINT = 200;

  private BatchPlan plan;
  private long exits;

  @Override
  protected void onStart(Attempt attempt) {
    plan = new BatchPlan(attempt.spec());
    attempt.checkpoint().ifPresent(saved -> plan.restore(saved.getBytes()));
    advance(plan.begin());
  }

  @Override
  protected void onExit(Container container, Exit exit) {
    advance(plan.taskEnded(requireNonNull(container.task()), exit));
    if (++exits % EXITS_PER_CHECKPOINT == 0) {
      checkpoint(Buffer.buffer(plan.save()));
    }
  }

  private void advance(List<Ask> asks) {
    for (Ask ask : asks) {
      ask(ask)
          .onFailure(refusal -> finish(Outcome.failed(1, String.valueOf(refusal.getMessage()))));
    }
    plan.outcome().ifPresent(this::finish);
  }
}
