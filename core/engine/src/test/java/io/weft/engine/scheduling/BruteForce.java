package io.weft.engine.scheduling;

import io.weft.api.AppId;
import io.weft.api.Ask;
import io.weft.api.Placement;
import io.weft.api.Resources;
import io.weft.api.scheduler.AppInfo;
import io.weft.api.scheduler.QueueInfo;
import io.weft.api.scheduler.QueuePaths;
import io.weft.api.scheduler.QueueRules;
import io.weft.api.scheduler.Rank;
import io.weft.api.scheduler.SchedulingPolicy;
import io.weft.api.scheduler.Submission;
import io.weft.engine.state.App;
import io.weft.engine.state.Asks;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Node;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A reference scheduler, written with no thought of speed. It has no indexes, and adds up and sorts
 * everything for each grant.
 */
record BruteForce(ClusterState state, Map<String, BruteForce.QueueSettings> queues) {
  /** Each limit is null if there is none. */
  record QueueSettings(double weight, Resources maximum, Resources userLimit) {}

  /** The next grant. For a gang, {@code node} is the node of its first container. */
  record Choice(AppId app, Ask ask, int gangSize, String node) {}

  /** The same queue settings as a policy, for the real scheduler. */
  SchedulingPolicy asPolicy() {
    return new SchedulingPolicy() {
      @Override
      public List<String> queues() {
        return List.copyOf(queues.keySet());
      }

      @Override
      public String place(Submission app) {
        return app.requestedQueue().orElseThrow();
      }

      @Override
      public Rank rank(AppInfo app) {
        return Rank.of(-app.priority(), app.allocated().shareOf(app.queue().cluster()));
      }

      @Override
      public Rank rank(QueueInfo queue) {
        return Rank.of(queue.allocated().shareOf(queue.cluster()) / queue.rules().weight());
      }

      @Override
      public QueueRules rules(QueueInfo queue) {
        QueueSettings settings = queues.get(queue.path());
        return QueueRules.builder().weight(settings.weight()).maximum(settings.maximum()).build();
      }

      @Override
      public Optional<Resources> userLimit(QueueInfo queue, String user, Resources promised) {
        return Optional.ofNullable(queues.get(queue.path()).userLimit());
      }
    };
  }

  Optional<Choice> next() {
    return appsInTurn(QueueInfo.ROOT)
        .flatMap(
            app ->
                app.asks().all().stream()
                    .filter(Asks.Progress::isOpen)
                    .sorted(Comparator.comparingInt(ask -> -ask.ask().priority()))
                    .flatMap(
                        ask ->
                            choice(app, ask.ask(), ask.ask().placement().gang() ? ask.left() : 1)
                                .stream()))
        .findFirst();
  }

  private Stream<App> appsInTurn(String queue) {
    Resources cluster =
        state.nodes().stream()
            .map(node -> node.profile().capacity())
            .reduce(Resources.NONE, Resources::plus);
    return Stream.concat(
        state.apps().stream()
            .filter(app -> app.queue().equals(queue))
            .sorted(
                Comparator.comparingInt((App app) -> -app.priority())
                    .thenComparingDouble(app -> held(app::equals).shareOf(cluster))),
        queues.keySet().stream()
            .filter(child -> QueuePaths.parentOf(child).equals(queue))
            .sorted(
                Comparator.comparingDouble(
                        (String child) ->
                            heldIn(child).shareOf(cluster) / queues.get(child).weight())
                    .thenComparing(child -> child))
            .flatMap(this::appsInTurn));
  }

  private Optional<Choice> choice(App app, Ask ask, int gangSize) {
    Resources size = ask.resources();
    boolean apart = ask.placement().spread() == Placement.Spread.ONE_PER_NODE;
    List<String> nodes =
        state.nodes().stream()
            .filter(node -> node.profile().labels().containsAll(ask.placement().labels()))
            .filter(
                node ->
                    !apart
                        || app.containers().live().stream()
                            .noneMatch(
                                each ->
                                    each.node().equals(node.id()) && ask.key().equals(each.ask())))
            .sorted(
                Comparator.comparingDouble(
                        (Node node) -> node.allocated().shareOf(node.profile().capacity()))
                    .thenComparingInt(node -> node.containers().size()))
            .flatMap(
                node ->
                    IntStream.rangeClosed(1, apart ? 1 : gangSize)
                        .filter(count -> size.times(count).fitsIn(node.free()))
                        .mapToObj(count -> node.id()))
            .toList();
    Resources userLimit = queues.get(app.queue()).userLimit();
    boolean allowed =
        QueuePaths.upwards(app.queue())
                .allMatch(
                    queue ->
                        isWithin(heldIn(queue), size.times(gangSize), queues.get(queue).maximum()))
            && (userLimit == null
                || held(other ->
                        other.user().equals(app.user()) && other.queue().equals(app.queue()))
                    .fitsIn(userLimit));
    return allowed && nodes.size() >= gangSize
        ? Optional.of(new Choice(app.id(), ask, gangSize, nodes.get(0)))
        : Optional.empty();
  }

  private static boolean isWithin(Resources held, Resources more, Resources maximum) {
    return maximum == null || more.fitsIn(maximum.minus(held));
  }

  private Resources heldIn(String queue) {
    return held(app -> (app.queue() + ".").startsWith(queue + "."));
  }

  private Resources held(Predicate<App> which) {
    return state.apps().stream()
        .filter(which)
        .map(App::allocated)
        .reduce(Resources.NONE, Resources::plus);
  }
}
