package io.weft.examples;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Future;
import io.vertx.core.eventbus.Message;
import io.vertx.core.json.JsonObject;
import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Outcome;
import io.weft.api.Placement;
import io.weft.api.VerticleSpec;
import io.weft.sdk.Attempt;
import io.weft.sdk.MasterVerticle;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * Ranks pages in supersteps, on a gang whose members talk to each other. If a member or the master
 * is lost, a new gang starts from the beginning.
 */
public final class PageRank extends MasterVerticle {
  private static final int MAX_GANGS = 5;

  private final Set<ContainerId> ready = new HashSet<>();
  private String gang = "";

  @Override
  protected void onStart(Attempt attempt) {
    attempt.waitingAsks().keySet().forEach(this::cancel);
    attempt.liveContainers().forEach(orphan -> stopContainer(orphan.id()));
    assemble(attempt.number(), 1);
  }

  @Override
  protected void onChange(Container container) {
    if (container.isReady()
        && requireNonNull(container.task()).name().equals(gang)
        && ready.add(container.id())
        && ready.size() == workers()) {
      String members = gang;
      superstep(members, 0)
          .compose(done -> callAll(members, "ranks", 0))
          .onSuccess(this::conclude)
          .onFailure(
              cause -> {
                if (members.equals(gang)) {
                  stopContainer(container.id());
                }
              });
    }
  }

  private void assemble(int attempt, int number) {
    gang = "gang-" + attempt + "-" + number;
    ready.clear();
    Ask ask =
        Ask.of(gang, workers(), VerticleSpec.DEFAULT_SIZE, verticle(RankWorker.class, config()));
    run(ask.withPlacement(Placement.ANYWHERE.withGang(true)))
        .onFailure(
            loss -> {
              if (number < MAX_GANGS) {
                assemble(attempt, number + 1);
              } else {
                finishWhen(Future.failedFuture(loss));
              }
            });
  }

  /** The replies are the barrier: a worker replies once all the messages it sent have arrived. */
  private Future<?> superstep(String members, int step) {
    int steps = config().getInteger("steps");
    report((double) step / steps, "superstep " + step);
    return step == steps
        ? Future.succeededFuture()
        : callAll(members, "scatter", step)
            .compose(sent -> callAll(members, "gather", step))
            .compose(summed -> superstep(members, step + 1));
  }

  private Future<List<Message<JsonObject>>> callAll(String members, String verb, int step) {
    return Future.all(
            IntStream.range(0, workers())
                .mapToObj(
                    index ->
                        vertx.eventBus().request(RankWorker.address(members, index, verb), step))
                .toList())
        .map(all -> all.list());
  }

  private void conclude(List<Message<JsonObject>> replies) {
    Map<String, Object> ranks = new TreeMap<>();
    replies.forEach(reply -> ranks.putAll(reply.body().getMap()));
    ranks.forEach((page, rank) -> System.out.println(page + " " + rank));
    finish(Outcome.succeeded("ranked " + ranks.size() + " pages"));
  }

  private int workers() {
    return config().getInteger("workers");
  }
}
