package io.weft.yarn.master;

import static java.util.stream.Collectors.toSet;

import io.vertx.core.Future;
import io.weft.api.ClusterNode;
import io.weft.api.Container;
import io.weft.api.Refusal;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What lasts from a YARN master's registration until its end, or until a takeover has it register
 * again.
 */
final class Session {
  final Set<String> blacklist = new HashSet<>();
  final Map<String, ClusterNode> changedNodes = new TreeMap<>();
  final Demand demand;
  private final Set<String> introduced = new HashSet<>();
  private @Nullable Future<Allocate.Answer> last;
  private int responseId;

  Session(Function<Session, Demand.Supply> supply) {
    this.demand = new Demand(supply.apply(this));
  }

  /**
   * A heartbeat whose answer was lost gets the same again. Any other acknowledges the last answer.
   */
  Future<Allocate.Answer> answer(
      int heard, Function<List<Completion>, Future<Allocate.Answer>> fresh) {
    if (last != null && next(heard) == responseId) {
      return last;
    }
    if (heard != responseId || (last != null && !last.isComplete())) {
      throw Refusal.invalid("the responseId is " + heard + ", and should be " + responseId);
    }
    responseId = next(responseId);
    last = fresh.apply(last != null && last.succeeded() ? last.result().completed() : List.of());
    return last;
  }

  int responseId() {
    return responseId;
  }

  /** Those of the containers' nodes that it has no token for yet. */
  Set<String> introduce(List<Container> containers) {
    return containers.stream().map(Container::node).filter(introduced::add).collect(toSet());
  }

  private static int next(int id) {
    return (id + 1) & Integer.MAX_VALUE;
  }
}
