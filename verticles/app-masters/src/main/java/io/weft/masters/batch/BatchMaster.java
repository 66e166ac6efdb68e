package io.weft.masters.batch;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.Exit;
import io.weft.api.Refusal;
import io.weft.sdk.Attempt;
import io.weft.sdk.MasterVerticle;
import java.util.List;

/** Runs a spec's tasks. The rules are in {@link BatchPlan}. */
final class BatchMaster extends MasterVerticle {
  /** Checkpoints only limit how many exits the next master replays. Correctness needs none. */
  private static final int EXITS_PER_CHECKPOINT = 200;

  /** A checkpoint grows with the app, so a large checkpoint is saved less often. */
  private static final int CHECKPOINT_BYTES_PER_EXIT = 16;

  private static final long STRAGGLER_CHECK_MILLIS = 200;

  private BatchPlan plan;
  private Stragglers stragglers;
  private GangMembers gangs;
  private GroupStops stops;
  private int exitsUntilCheckpoint = EXITS_PER_CHECKPOINT;

  @Override
  protected void onStart(Attempt attempt) {
    plan = new BatchPlan(attempt.spec(), attempt::inherited);
    stragglers = new Stragglers(plan);
    gangs = new GangMembers(plan);
    stops = new GroupStops(attempt.waitingAsks());
    attempt.checkpoint().ifPresent(saved -> plan.restore(saved.getBytes()));
    attempt.endedContainers().forEach(plan::prepareReplay);
    advance(plan.begin());
    if (attempt.spec().tasks().stream().anyMatch(task -> task.rules().speculate())) {
      lookForStragglers();
    }
  }

  @Override
  protected void onChange(Container container) {
    stragglers.changed(container, uptimeMillis());
    gangs.follow(container).forEach(this::stopContainer);
    if (stops.changed(container)) {
      stopContainer(container.id());
    }
  }

  /**
   * Ignores a conflict: an earlier master may have asked for the same copy or retry on other terms,
   * and that ask serves as well.
   */
  @Override
  protected void onRefusal(Refusal refusal) {
    if (refusal.kind() != Refusal.Kind.CONFLICT) {
      super.onRefusal(refusal);
    }
  }

  @Override
  protected void onExit(Container container, Exit exit) {
    stops.ended(container);
    advance(plan.ended(container));
    if (stragglers.ended(container)) {
      stops.asksToRepeat(requireNonNull(container.task())).forEach(this::cancel);
    }
    gangs.follow(container).forEach(this::stopContainer);
    if (--exitsUntilCheckpoint == 0) {
      byte[] saved = plan.save();
      exitsUntilCheckpoint =
          Math.max(EXITS_PER_CHECKPOINT, saved.length / CHECKPOINT_BYTES_PER_EXIT);
      checkpoint(Buffer.buffer(saved));
    }
  }

  private void lookForStragglers() {
    stragglers.takeRedundant().forEach(this::stopContainer);
    stragglers.takeCopies(uptimeMillis()).forEach(this::send);
    vertx.setTimer(STRAGGLER_CHECK_MILLIS, due -> lookForStragglers());
  }

  private void advance(List<Ask> asks) {
    asks.forEach(this::send);
    plan.outcome().ifPresentOrElse(this::finish, this::stopGroups);
  }

  private void send(Ask ask) {
    stops.asked(ask);
    ask(ask);
  }

  private void stopGroups() {
    List<String> groups = plan.groupsToStop();
    groups.forEach(group -> stops.begin(group).ifPresent(this::carryOut));
    groups.stream()
        .filter(stops::isEmpty)
        .findFirst()
        .ifPresent(group -> advance(plan.emptied(group)));
  }

  private void carryOut(GroupStops.Stop stop) {
    Future.all(stop.asks().stream().map(this::cancel).toList())
        .onSuccess(
            all -> {
              stops.onCancelled(stop.group());
              advance(List.of());
            });
    stop.containers().forEach(this::stopContainer);
  }
}
