package io.weft.examples;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.VerticleBase;
import io.vertx.core.eventbus.Message;
import io.vertx.core.json.JsonObject;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Holds some of {@link PageRank}'s pages. Each line of the file of links names a page, and then the
 * pages that it links to.
 */
public final class RankWorker extends VerticleBase {
  private static final double DAMPING = 0.85;

  private final String gang = requireNonNull(System.getenv("WEFT_TASK"));
  private final int index = Integer.parseInt(requireNonNull(System.getenv("WEFT_INDEX")));
  private final Map<String, List<String>> links = new TreeMap<>();
  private final Map<String, Double> ranks = new TreeMap<>();
  private final Map<String, Double> received = new HashMap<>();

  static String address(String gang, int index, String verb) {
    return gang + "/" + index + "/" + verb;
  }

  @Override
  public Future<?> start() {
    serve("scatter", this::scatter);
    this.<JsonObject>serve(
        "shares",
        shares -> {
          shares
              .body()
              .fieldNames()
              .forEach(page -> received.merge(page, shares.body().getDouble(page), Double::sum));
          shares.reply(null);
        });
    serve(
        "gather",
        step -> {
          ranks.replaceAll(
              (page, before) -> 1 - DAMPING + DAMPING * received.getOrDefault(page, 0.0));
          received.clear();
          step.reply(null);
        });
    serve("ranks", question -> question.reply(new JsonObject(new TreeMap<>(ranks))));
    return vertx
        .fileSystem()
        .readFile(config().getString("links"))
        .onSuccess(
            text -> text.toString().lines().filter(line -> !line.isBlank()).forEach(this::take));
  }

  private void take(String line) {
    List<String> pages = List.of(line.strip().split("\\s+"));
    if (ownerOf(pages.get(0)) == index) {
      links.put(pages.get(0), pages.subList(1, pages.size()));
      ranks.put(pages.get(0), 1.0);
    }
  }

  private void scatter(Message<Integer> step) {
    Map<Integer, JsonObject> byOwner = new TreeMap<>();
    links.forEach(
        (page, targets) ->
            targets.forEach(
                target -> {
                  JsonObject shares =
                      byOwner.computeIfAbsent(ownerOf(target), first -> new JsonObject());
                  shares.put(
                      target,
                      shares.getDouble(target, 0.0)
                          + requireNonNull(ranks.get(page)) / targets.size());
                }));
    Future.all(
            byOwner.entrySet().stream()
                .map(
                    each ->
                        vertx
                            .eventBus()
                            .request(address(gang, each.getKey(), "shares"), each.getValue()))
                .toList())
        .onComplete(arrived -> step.reply(null), cause -> step.fail(1, cause.toString()));
  }

  private int ownerOf(String page) {
    return Math.floorMod(page.hashCode(), config().getInteger("workers"));
  }

  private <T> void serve(String verb, Handler<Message<T>> handler) {
    vertx.eventBus().consumer(address(gang, index, verb), handler);
  }
}
